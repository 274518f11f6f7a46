package logs

import (
	"bytes"
	"encoding/binary"
)

const maxTemplateScalars = 1024

// A template is a valid line with its scalars taken out. A program logs line after line of one
// shape, and a line that has the same text around valid scalars is valid too, with the same fields.
type template struct {
	text  []byte
	steps []templateStep
}

// A templateStep is fixed text and then, unless it is the last, a scalar.
type templateStep struct {
	// words and masks hold the first 16 bytes of the fixed text, and rest the others.
	words, masks [2]uint64
	rest         []byte
	size         int
	field        int
}

func (t *template) learn(line []byte, scalars []scalar) {
	if len(scalars) > maxTemplateScalars {
		return
	}
	t.text, t.steps = append(t.text[:0], line...), t.steps[:0]
	from := 0
	for _, s := range append(scalars, scalar{start: len(line)}) {
		fixed := t.text[from:s.start]
		step := templateStep{size: len(fixed), field: s.field, rest: fixed[min(len(fixed), 16):]}
		for i, c := range fixed[:min(len(fixed), 16)] {
			step.words[i/8] |= uint64(c) << (i % 8 * 8)
			step.masks[i/8] |= 0xff << (i % 8 * 8)
		}
		t.steps, from = append(t.steps, step), s.end
	}
}

// followTemplate returns the size of the first line in text, or 0 if it does not fit the template.
func (j *jsonSplitter) followTemplate(text []byte, values [][]byte) int {
	steps := j.template.steps
	for i := range values {
		values[i] = nil
	}
	for i, at := 0, 0; i < len(steps); i++ {
		step := &steps[i]
		head := text[at : at+16]
		if (binary.LittleEndian.Uint64(head)&step.masks[0]^step.words[0])|(binary.LittleEndian.Uint64(head[8:])&step.masks[1]^step.words[1]) != 0 ||
			step.size > 16 && !bytes.HasPrefix(text[at+16:], step.rest) {
			return 0
		}
		if at += step.size; i == len(steps)-1 {
			return at
		}
		var end int
		var escaped bool
		if text[at] == '"' {
			end, escaped = scanString(text, at+1)
		} else {
			end, escaped = scanScalar(text, at)
		}
		if end < 0 {
			return 0
		}
		if step.field != absent {
			values[step.field] = j.textOf(text[at:end], escaped, step.field)
		}
		at = end
	}
	return 0
}
