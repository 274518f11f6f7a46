package main

import (
	"context"
	"io"
	"net"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/memory"
	"github.com/dolthub/go-mysql-server/server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/sirupsen/logrus"
)

// startMySQL serves an empty in-memory database on a free loopback port.
func startMySQL(database string) (addr string, stop func(), err error) {
	logrus.SetOutput(io.Discard)
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	schema := memory.NewDatabase(database)
	provider := memory.NewDBProvider(schema)
	settings := server.Config{Protocol: "tcp", Address: listener.Addr().String(), Listener: listener}
	mysql, err := server.NewServer(settings, sqle.NewDefault(provider), sql.NewContext, memory.NewSessionBuilder(provider), nil)
	if err != nil {
		return "", nil, err
	}
	go func() { _ = mysql.Start() }()
	return settings.Address, func() { _ = mysql.Close() }, nil
}
