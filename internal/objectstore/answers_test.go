package objectstore

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"preheat/internal/testserver"
)

// These are answers of other servers that SeaweedFS never gives.
func TestOddAnswersAreExplained(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{http.StatusMovedPermanently, "<Error><Code>PermanentRedirect</Code></Error>", "set AWS_REGION=eu-west-1"},
		{http.StatusForbidden, "<Error><Code>InvalidObjectState</Code></Error>", "the object is archived"},
		{http.StatusOK, "the whole object", "it must support ranged reads"},
		{http.StatusTeapot, "<Error><Code>Odd</Code><Message>why</Message></Error>", "answered 418 Odd: why"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		defer server.Close()
		(&testserver.S3{Addr: server.Listener.Addr().String()}).Setenv(t)
		client, err := Connect(t.Context())
		if err == nil {
			_, err = client.ReaderAt(t.Context(), objectAt(place{"logs", "a.log"}, aws.Int64(16), nil, nil)).ReadAt(make([]byte, 4), 4)
		}
		if err == nil || !strings.HasPrefix(err.Error(), "s3://logs/a.log: ") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("error %v, want %q", err, c.want)
		}
	}
}
