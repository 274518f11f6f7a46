package bloom

import (
	"testing"

	"preheat/internal/testserver"
)

func TestOnACluster(t *testing.T) {
	t.Parallel()
	cluster := testserver.StartRedisCluster(t, 2, false)
	s, filter := working(t, cluster.Client)

	slot := int(cluster.Client.ClusterKeySlot(t.Context(), Keys("shop")[0]).Val())
	from := 2 * slot / testserver.ClusterSlots
	cluster.BeginMove(t, slot, from, 1-from)
	s.install(s.scan("i", "1", "2", "3"), "moving its slot")
	s.expect(false, "4")
	cluster.FinishMove(t, slot, from, 1-from)
	s.expectRecovery(filter)
}
