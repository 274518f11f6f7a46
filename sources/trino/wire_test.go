//go:build heavy

package trino

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"preheat/internal/config"
	"preheat/pipeline/normalize"
)

// through returns a DSN that leads through a proxy, which tells seen the size of every piece of an answer.
func (f fixture) through(t *testing.T, seen func(bytes int) error) string {
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		// The Host header stays, so that the links in answers lead back here.
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", f.Addr },
		ModifyResponse: func(r *http.Response) error {
			r.Body = watchedBody{r.Body, seen}
			return nil
		},
		ErrorLog: log.New(io.Discard, "", 0),
	})
	t.Cleanup(proxy.Close)
	return strings.Replace(f.DSN(), f.Addr, proxy.Listener.Addr().String(), 1)
}

type watchedBody struct {
	io.ReadCloser
	seen func(int) error
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if cut := b.seen(n); cut != nil {
		return 0, cut
	}
	return n, err
}

// awaitState waits until the one query from a source has a state and an error code.
func (f fixture) awaitState(t *testing.T, source, want string) {
	t.Helper()
	var got string
	for deadline := time.Now().Add(2 * time.Minute); got != want; time.Sleep(100 * time.Millisecond) {
		err := f.DB.QueryRow("SELECT coalesce(max(concat_ws(' ', state, error_code)), '') FROM system.runtime.queries WHERE source = ?", source).Scan(&got)
		if err != nil || time.Now().After(deadline) {
			t.Fatalf("the query is %q, want %q; error %v", got, want, err)
		}
	}
}

func (f fixture) wire(t *testing.T) {
	const terms, cancelled = 500_000, "FAILED USER_CANCELED"
	var lines strings.Builder
	for i := range terms {
		fmt.Fprintf(&lines, "a cold term with the number %d\n", i*7919%terms)
	}
	f.table(t, "cold", "q varchar", "", map[string]string{"a.tsv": lines.String() + " a cold term with the number 99999\n"})
	rule, unbounded := top(2), config.Steps{normalize.Trim, normalize.NFKC}

	t.Run("cold terms stay on the cluster", func(t *testing.T) {
		var bytes atomic.Int64
		logs := logsOn(f.through(t, func(n int) error { bytes.Add(int64(n)); return nil })+"?source=cut", "cold")
		got, cut := must(countOnTrino(t, logs, rule, config.Span{})), bytes.Swap(0)
		f.awaitState(t, "cut", cancelled)
		logs.Normalize = unbounded
		want, whole := must(countOnTrino(t, logs, rule, config.Span{})), bytes.Load()
		t.Logf("%d bytes with the cut, %d without", cut, whole)
		if diff := cmp.Diff(want, got); diff != "" || got.Terms[0].Requests != 2 || cut > whole/4 {
			t.Errorf("the cut took %d of %d bytes\n%.2000s", cut, whole, diff)
		}
	})
	t.Run("an interrupt during the scan cancels the query", func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		endless := must(newSource(logsOn(f.DSN()+"?source=scan", "(SELECT substr(a.q || b.q, 1, 1) AS q FROM cold a, cold b)"), rule, config.Span{}))
		ended := make(chan error, 1)
		go func() {
			_, err := endless.HotSet(ctx)
			ended <- err
		}()
		f.awaitState(t, "scan", "RUNNING")
		interrupt()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("error %v", err)
		}
		f.awaitState(t, "scan", cancelled)
	})
	// midway counts all terms, and calls act once the first pages have crossed.
	midway := func(ctx context.Context, t *testing.T, source string, act func() error) error {
		var bytes atomic.Int64
		logs := logsOn(f.through(t, func(n int) error {
			if bytes.Add(int64(n)) > 700_000 {
				return act()
			}
			return nil
		})+"?request_retry_max_attempts=2&source="+source, "cold")
		logs.Normalize = unbounded
		_, err := selectionOf(must(newSource(logs, rule, config.Span{})).HotSet(ctx))
		return err
	}
	t.Run("an interrupt during the answer cancels the query", func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		if err := midway(ctx, t, "answer", func() error { interrupt(); return nil }); !errors.Is(err, context.Canceled) {
			t.Errorf("error %v", err)
		}
		f.awaitState(t, "answer", cancelled)
	})
	t.Run("half an answer gives no hot set", func(t *testing.T) {
		wantError(t, midway(t.Context(), t, "half", func() error { return io.ErrClosedPipe }), "cannot query Trino", false)
	})
}
