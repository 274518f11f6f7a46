package trino

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"preheat/internal/config"
)

func TestAClusterThatFallsSilentFailsTheCount(t *testing.T) {
	const firstPage = `"columns": [` + number + "," + number + "," + number + `, {"type": "varbinary", "typeSignature": {"rawType": "varbinary"}}], "data": [[1, 5, 1, "YQ=="]],`
	for name, pages := range map[string]map[string]string{
		"from the start":      {},
		"after its first row": {"/v1/statement": `"nextUri": "http://%s/first"`, "/first": firstPage + `"nextUri": "http://%s/second"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, stop := context.WithTimeout(t.Context(), time.Minute)
			frozen := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if page, answers := pages[r.URL.Path]; answers {
					fmt.Fprintf(w, `{"id": "q", `+page+"}", r.Host)
				} else if r.Method != http.MethodDelete {
					<-ctx.Done()
				}
			}))
			defer frozen.Close()
			defer stop()
			source, err := newSource(logsOn("http://me@"+frozen.Listener.Addr().String(), "t"), config.Select{}, config.Span{})
			if err == nil {
				source.cluster.silenceLimit = time.Second
				_, err = source.HotSet(ctx)
			}
			wantError(t, err, "has not answered for 1s", false)
		})
	}
}

const number = `{"type": "bigint", "typeSignature": {"rawType": "bigint"}}`
