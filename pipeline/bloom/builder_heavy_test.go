//go:build heavy

package bloom

import "testing"

func TestTenMillionKeys(t *testing.T) {
	checkRate(t, 10_000_000, 1_000_000, 0.01)
}
