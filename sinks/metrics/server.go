package metrics

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Serve answers /metrics and /healthz in the background until stop is called.
// It does nothing if metrics.listen is off. If the default address is taken, as
// by another job on this host, it only warns: that is no reason to leave a cache cold.
func (r *Recorder) Serve() (stop func(), err error) {
	if r.section.Listen == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", r.section.Listen)
	if err != nil && r.section.ListenNamed {
		return nil, fmt.Errorf("metrics.listen is %s: %w; choose a free port on an address of this host, or off", r.section.Listen, err)
	}
	if err != nil {
		r.log.Warn("serving no metrics; give each job on this host its own metrics.listen", "error", err)
		return func() {}, nil
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) { r.current().Collect(out) }))
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	// A failed run does not make the process unhealthy, since a restart would mend neither Redis nor MySQL.
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	server := &http.Server{
		Handler: routes, ErrorLog: slog.NewLogLogger(r.log.Handler(), slog.LevelWarn),
		ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute,
	}
	go func() { _ = server.Serve(listener) }()
	r.log.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	return func() {
		_ = server.Close()
		_ = listener.Close()
	}, nil
}
