package pipeline

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestPackedTermsSplitAndSortPartByPart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", "a", "b", "\x00", "\x01", "\t", "é"}
	draw := func(n int) (parts []string) {
		for range n {
			parts = append(parts, pieces[random.IntN(len(pieces))]+pieces[random.IntN(len(pieces))])
		}
		return parts
	}
	for range 5000 {
		shape := Shape{"x", "y", "z"}[:1+random.IntN(3)]
		a, b := draw(len(shape)), draw(len(shape))
		if got := shape.Split(nil, shape.Join(a...)); !slices.Equal(got, a) {
			t.Fatalf("%q came back as %q", a, got)
		}
		if strings.Compare(string(shape.Join(a...)), string(shape.Join(b...))) != slices.Compare(a, b) {
			t.Fatalf("%q and %q change order when packed", a, b)
		}
	}
}

func TestPackedFieldsAreCanonical(t *testing.T) {
	packed := PackFields([]Field{{Name: []byte("b"), Value: []byte("3:x")}, {Name: []byte("a"), Value: []byte{}}})
	if string(packed) != "1:a0:1:b3:3:x" {
		t.Fatalf("packed as %q", packed)
	}
	fields, err := UnpackFields(packed)
	if err != nil || !bytes.Equal(PackFields(fields), packed) {
		t.Errorf("unpacked as %q, %v", fields, err)
	}
	if _, err := UnpackFields(packed[:len(packed)-1]); err == nil {
		t.Error("a cut value was accepted")
	}
}
