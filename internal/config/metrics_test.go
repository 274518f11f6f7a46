package config

import "testing"

func TestMetricsSection(t *testing.T) {
	read := sectionReader[Metrics]((*File).Metrics)
	read.accepts(t, map[string]Metrics{
		"":                                  {Listen: "127.0.0.1:9478"},
		"metrics: {textfile: a.prom}":       {Listen: "127.0.0.1:9478", Textfile: "/jobs/a.prom"},
		"metrics: {listen: ':9000'}":        {Listen: "127.0.0.1:9000", ListenNamed: true},
		"metrics: {listen: 9000}":           {Listen: "127.0.0.1:9000", ListenNamed: true},
		"metrics: {listen: '0.0.0.0:9000'}": {Listen: "0.0.0.0:9000", ListenNamed: true},
		"metrics: {listen: '[::1]:9000'}":   {Listen: "[::1]:9000", ListenNamed: true},
		"metrics: {listen: off}":            {ListenNamed: true},
	})
	read.refuses(t, map[string]string{
		"metrics: {textfile: job.yaml}": "ends in .prom",
		"metrics: {listen: localhost}":  "HOST:PORT",
		"metrics: {listen: ':70000'}":   "HOST:PORT",
	})
}
