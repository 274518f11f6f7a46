//go:build heavy

package objectstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"preheat/internal/testserver"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(content)
	return content
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), testserver.S3Secret) || errors.Is(err, io.EOF) {
		t.Errorf("error %v, want %q", err, want)
	}
}

type fixture struct {
	*Client
	server *testserver.S3
}

func (f fixture) put(t *testing.T, key string, content []byte) Object {
	t.Helper()
	if err := f.Upload(t.Context(), f.server.URL(key), bytes.NewReader(content), int64(len(content))); err != nil {
		t.Fatal(err)
	}
	return must(f.Stat(t.Context(), f.server.URL(key)))
}

func (f fixture) get(t *testing.T, object Object) ([]byte, error) {
	reader := f.Reader(t.Context(), object)
	defer reader.Close()
	return io.ReadAll(reader)
}

func TestOnSeaweedFS(t *testing.T) {
	server := testserver.StartS3(t)
	server.Setenv(t)
	f := fixture{must(Connect(t.Context())), server}
	t.Run("objects of any size come back", f.roundTrips)
	t.Run("a listing has many pages", f.longListing)
	t.Run("a replaced object is not mixed in", f.replacedObject)
	t.Run("a cut connection is resumed", f.cutConnections)
	t.Run("a failed upload leaves nothing", f.failedUpload)
	t.Run("refusals name their remedy", f.refusals)
}

func (f fixture) roundTrips(t *testing.T) {
	for _, size := range []int{0, 1, chunkBytes, 5*chunkBytes + 3} {
		want := noise(size)
		object := f.put(t, fmt.Sprintf("sizes/%d é+%%20[?#", size), want)
		listed := must(f.Glob(t.Context(), f.server.URL(fmt.Sprintf("sizes/%d *", size))))
		if got, err := f.get(t, listed[0]); err != nil || !bytes.Equal(got, want) || listed[0].URL != object.URL {
			t.Errorf("%s: %d of %d bytes, %v", listed[0].URL, len(got), size, err)
		}
		if named := must(f.Glob(t.Context(), object.URL)); len(named) != 1 || named[0].Size != int64(size) {
			t.Errorf("by its own name, %s gives %v", object.URL, named)
		}
		if err := errors.Join(f.Delete(t.Context(), object.URL), f.Delete(t.Context(), object.URL)); err != nil {
			t.Error(err)
		}
		if _, err := f.Glob(t.Context(), f.server.URL("sizes")); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("after the deletion: %v", err)
		}
	}
	small := f.put(t, "small", noise(40))
	if err := iotest.TestReader(io.NewSectionReader(f.ReaderAt(t.Context(), small), 0, small.Size), noise(40)); err != nil {
		t.Error(err)
	}
	if n, err := f.ReaderAt(t.Context(), small).ReadAt(make([]byte, 10), 35); n != 5 || !errors.Is(err, io.EOF) {
		t.Errorf("reading past the end: %d, %v", n, err)
	}
}

func (f fixture) longListing(t *testing.T) {
	var uploads errgroup.Group
	uploads.SetLimit(8)
	for i := range 1100 {
		uploads.Go(func() error {
			return f.Upload(t.Context(), f.server.URL(fmt.Sprintf("many/%04d.log", i)), strings.NewReader("x"), 1)
		})
	}
	if err := uploads.Wait(); err != nil {
		t.Fatal(err)
	}
	f.put(t, "many/deeper/9.log", nil)
	for pattern, want := range map[string]int{"many": 1101, "many/": 1101, "many/*9.log": 110, "**/*9.log": 111} {
		if got := len(must(f.Glob(t.Context(), f.server.URL(pattern)))); got != want {
			t.Errorf("%s gives %d objects, want %d", pattern, got, want)
		}
	}
	if got := len(must(f.List(t.Context(), f.server.URL("many/")))); got != 1100 {
		t.Errorf("%d objects lie directly in the folder, want 1100", got)
	}
}

func (f fixture) replacedObject(t *testing.T) {
	old := f.put(t, "live.log", []byte("old lines"))
	f.put(t, "live.log", []byte("new lines"))
	_, err := f.get(t, old)
	wantError(t, err, "live.log: the object was replaced")
}

// through returns a client whose connections to the server each break after limit bytes of answers.
func (f fixture) through(t *testing.T, limit int64) fixture {
	t.Setenv("AWS_ENDPOINT_URL", "http://"+cuttingProxy(t, f.server.Addr, limit))
	return fixture{must(Connect(t.Context())), f.server}
}

func (f fixture) cutConnections(t *testing.T) {
	want := noise(2*chunkBytes + 5)
	object := f.put(t, "cut.log", want)
	if got, err := f.through(t, 1<<20).get(t, object); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%d of %d bytes, %v", len(got), len(want), err)
	}
	_, err := f.through(t, 0).get(t, object)
	wantError(t, err, "cut.log: the connection keeps breaking at byte 0")
}

// interrupting cancels a context once its last part is read.
type interrupting struct {
	io.ReaderAt
	cancel context.CancelFunc
}

func (r interrupting) ReadAt(p []byte, offset int64) (int, error) {
	if offset >= partsAtOnce*minPartBytes {
		r.cancel()
	}
	return r.ReaderAt.ReadAt(p, offset)
}

func (f fixture) failedUpload(t *testing.T) {
	const size = partsAtOnce*minPartBytes + 1
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := f.Upload(ctx, f.server.URL("half"), interrupting{bytes.NewReader(noise(size)), cancel}, size); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
	if _, err := f.Stat(t.Context(), f.server.URL("half")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("looking for the object: %v", err)
	}
	if left := must(f.s3.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: aws.String(testserver.S3Bucket)})); len(left.Uploads) > 0 {
		t.Errorf("%d uploads are left", len(left.Uploads))
	}
}

func (f fixture) refusals(t *testing.T) {
	for name, c := range map[string]struct {
		env       map[string]string
		url, want string
	}{
		"missing bucket": {nil, "s3://absent/a.log", `there is no bucket "absent"`},
		"wrong secret":   {map[string]string{"AWS_SECRET_ACCESS_KEY": "wrong"}, f.server.URL("a.log"), "permission denied (SignatureDoesNotMatch)"},
		"no rights":      {map[string]string{"AWS_ACCESS_KEY_ID": testserver.S3Stranger}, f.server.URL("a.log"), "permission denied (AccessDenied)"},
		"no credentials": {map[string]string{"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, f.server.URL(""), "no credentials for s3://"},
		"wrong profile":  {map[string]string{"AWS_PROFILE": "absent"}, f.server.URL(""), "check AWS_PROFILE"},
		"server down": {
			map[string]string{"AWS_ENDPOINT_URL": "http://" + testserver.Loopback(testserver.FreePort(t)), "AWS_MAX_ATTEMPTS": "1"},
			f.server.URL("a.log"), "the object store does not answer",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for variable, value := range c.env {
				t.Setenv(variable, value)
			}
			client, err := Connect(t.Context())
			if err == nil {
				_, err = client.Glob(t.Context(), c.url)
			}
			wantError(t, err, c.want)
		})
	}
}
