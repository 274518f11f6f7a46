package testserver

import (
	"bytes"
	"errors"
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

// A ZooKeeper is a standalone server, or one member of an ensemble. It grants sessions of 0.4 to 60 s.
type ZooKeeper struct {
	*Process
	Addr string
}

// StartZooKeeper starts a standalone server with extra lines for its zoo.cfg.
func StartZooKeeper(t testing.TB, settings ...string) *ZooKeeper {
	t.Helper()
	return startZooKeeper(t, 1, settings)[0]
}

// StartZooKeeperEnsemble starts members that have a leader, and give a silent one up after 2 s.
func StartZooKeeperEnsemble(t testing.TB, size int) []*ZooKeeper {
	t.Helper()
	settings := []string{"initLimit=100", "syncLimit=10", "cnxTimeout=500"}
	for id := range size {
		settings = append(settings, fmt.Sprintf("server.%d=%s:%d", id+1, Loopback(FreePort(t)), FreePort(t)))
	}
	return startZooKeeper(t, size, settings)
}

func startZooKeeper(t testing.TB, size int, settings []string) []*ZooKeeper {
	t.Helper()
	members := make([]*ZooKeeper, size)
	for i := range members {
		dir, port := t.TempDir(), FreePort(t)
		path := filepath.Join(dir, "zoo.cfg")
		text := fmt.Sprintf("dataDir=%s\nclientPortAddress=127.0.0.1\nclientPort=%d\nadmin.enableServer=false\n"+
			"tickTime=200\nmaxSessionTimeout=60000\nforceSync=no\npreAllocSize=1024\n%s\n", dir, port, strings.Join(settings, "\n"))
		if err := errors.Join(os.WriteFile(path, []byte(text), 0o600), os.WriteFile(filepath.Join(dir, "myid"), fmt.Append(nil, i+1), 0o600)); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command(Program(t, "", "java"), "-Xmx128m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
			"-cp", zooKeeperJar, "org.apache.zookeeper.server.quorum.QuorumPeerMain", path)
		members[i] = &ZooKeeper{Addr: Loopback(port)}
		members[i].Process = Start(t, cmd, dir, allOnceStarted(members, (*ZooKeeper).serving))
	}
	return members
}

func (z *ZooKeeper) serving() error {
	conn, err := net.Dial("tcp", z.Addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(5 * time.Second))
	_, _ = io.WriteString(conn, "srvr")
	if status, _ := io.ReadAll(conn); !bytes.Contains(status, []byte("Mode: ")) {
		return fmt.Errorf("srvr answers %q", status)
	}
	return nil
}
