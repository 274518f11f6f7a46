package config

import (
	"cmp"
	"net"
	"strconv"
	"strings"
)

// Metrics is the `metrics` section.
type Metrics struct {
	// Textfile is empty for none.
	Textfile string `yaml:"textfile"`
	// Listen always names a host, and is empty for `off`.
	Listen string `yaml:"listen"`
	// ListenNamed is false for the default address, which another job on the host may have taken.
	ListenNamed bool `yaml:"-"`
}

// Metrics returns the `metrics` section with its defaults.
func (f *File) Metrics() (Metrics, error) {
	section := Metrics{Listen: ":9478", ListenNamed: f.Has("metrics.listen")}
	if err := f.decode("metrics", &section); err != nil {
		return section, err
	}
	if section.Textfile != "" {
		if !strings.HasSuffix(section.Textfile, ".prom") {
			return section, f.invalid("metrics.textfile", "is %q; name a file that ends in .prom, since node_exporter reads no other", section.Textfile)
		}
		section.Textfile = f.resolve(section.Textfile)
	}
	if section.Listen == "off" {
		section.Listen = ""
		return section, nil
	}
	host, port, err := net.SplitHostPort(section.Listen)
	if err != nil {
		port = section.Listen
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return section, f.invalid("metrics.listen", `is %q; give ":PORT" for loopback, HOST:PORT, 0.0.0.0:PORT for every address, or off`, section.Listen)
	}
	section.Listen = net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
	return section, nil
}
