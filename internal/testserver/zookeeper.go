package testserver

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// zooKeeperJar is where Debian's zookeeper package puts the server.
const zooKeeperJar = "/usr/share/java/zookeeper.jar"

// A ZooKeeper is a standalone server whose only port is the clients'.
type ZooKeeper struct {
	*Process
	Addr string
}

// StartZooKeeper starts a server with extra lines for its zoo.cfg. It grants sessions of 0.4 to 60 s.
func StartZooKeeper(t testing.TB, settings ...string) *ZooKeeper {
	t.Helper()
	dir, port := t.TempDir(), FreePort(t)
	path := filepath.Join(dir, "zoo.cfg")
	text := fmt.Sprintf("dataDir=%s\nclientPortAddress=127.0.0.1\nclientPort=%d\nadmin.enableServer=false\n"+
		"tickTime=200\nmaxSessionTimeout=60000\nforceSync=no\npreAllocSize=1024\n%s\n", dir, port, strings.Join(settings, "\n"))
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	server := &ZooKeeper{Addr: Loopback(port)}
	cmd := exec.Command(Program(t, "", "java"), "-Xmx128m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-cp", zooKeeperJar, "org.apache.zookeeper.server.ZooKeeperServerMain", path)
	server.Process = Start(t, cmd, dir, server.serving)
	return server
}

// URL is the server's address as a config gives it.
func (z *ZooKeeper) URL() string { return "zk://" + z.Addr }

func (z *ZooKeeper) serving() error {
	conn, err := net.Dial("tcp", z.Addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(5 * time.Second))
	_, _ = io.WriteString(conn, "srvr")
	if status, _ := io.ReadAll(conn); !bytes.Contains(status, []byte("Mode: standalone")) {
		return fmt.Errorf("srvr answers %q", status)
	}
	return nil
}
