package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"preheat/internal/testserver"
	"preheat/pipeline"
)

func TestFootprintMatchesUsedMemory(t *testing.T) {
	t.Parallel()
	server := testserver.StartRedis(t)
	usedMemory := func() float64 {
		used, err := strconv.ParseFloat(server.Info(t, "Memory", "used_memory"), 64)
		if err != nil {
			t.Fatal(err)
		}
		return used
	}
	random := rand.New(rand.NewPCG(1, 1))
	text := func(about int) []byte { return []byte(strings.Repeat("x", about*3/4+random.IntN(about/2+1))) }
	for _, shape := range []struct{ fields, length int }{{0, 200}, {0, 600}, {0, 3000}, {6, 20}, {8, 30}, {4, 150}, {10, 100}, {150, 8}} {
		server.Do(t, "flushall", "sync")
		before, estimate := usedMemory(), int64(0)
		for batch := range 6000 / (1 + shape.fields/10) / 50 {
			pipe := server.Client.Pipeline()
			for i := range 50 {
				key := fmt.Sprintf("search:%d:%d:%s", batch, i, text(10))
				if shape.fields == 0 {
					value := text(shape.length)
					pipe.Set(t.Context(), key, value, time.Hour)
					estimate += pipeline.Footprint(pipeline.StringValue, key, value)
					continue
				}
				fields, args := make([]pipeline.Field, shape.fields), []any{}
				for j := range fields {
					fields[j] = pipeline.Field{Name: fmt.Append(nil, "column", j), Value: text(shape.length)}
					args = append(args, fields[j].Name, fields[j].Value)
				}
				pipe.HSet(t.Context(), key, args...)
				pipe.Expire(t.Context(), key, time.Hour)
				estimate += pipeline.Footprint(pipeline.HashValue, key, pipeline.PackFields(fields))
			}
			if _, err := pipe.Exec(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if ratio := float64(estimate) / (usedMemory() - before); ratio < 0.85 || ratio > 1.15 {
			t.Errorf("%d fields of about %d bytes: the estimate is %.2f times the memory used", shape.fields, shape.length, ratio)
		}
	}
}
