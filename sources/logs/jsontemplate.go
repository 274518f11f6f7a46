package logs

import "slices"

const maxTemplateScalars = 1024

// A template is a valid line with its scalars taken out. A program logs line after line of one
// shape, and a line that has the same text around valid scalars is valid too, with the same fields.
// Unwanted strings that keep their length, such as times, need no scan for their end, only a check.
type template struct {
	steps []templateStep
	words []templateWord
	// lengths has the length of each scalar in the lines learnt from, or -1 if it has varied.
	lengths []int
}

// A templateStep is text of a fixed size and then, unless it is the last, a scalar.
type templateStep struct {
	words []templateWord
	size  int
	field int
}

// A templateWord is eight bytes. Those in fixed must equal text, and those marked in plain may be any that a string can hold unescaped.
type templateWord struct{ text, fixed, plain uint64 }

func (t *template) learn(line []byte, scalars []scalar) {
	if len(scalars) > maxTemplateScalars {
		return
	}
	if len(scalars) != len(t.lengths) {
		t.lengths = make([]int, len(scalars))
	}
	t.steps, t.words = t.steps[:0], t.words[:0]
	step, from := templateStep{}, 0
	add := func(until int, plain bool) {
		for ; from < until; from, step.size = from+1, step.size+1 {
			if step.size%8 == 0 {
				t.words = append(t.words, templateWord{})
			}
			if word, shift := &t.words[len(t.words)-1], step.size%8*8; plain {
				word.plain |= 0x80 << shift
			} else {
				word.text, word.fixed = word.text|uint64(line[from])<<shift, word.fixed|0xff<<shift
			}
		}
	}
	finish := func(until, field int) {
		add(until, false)
		step.words, step.field = t.words[len(t.words)-(step.size+7)/8:], field
		t.steps, step = append(t.steps, step), templateStep{}
	}
	for i, s := range scalars {
		if t.lengths[i] == 0 {
			t.lengths[i] = s.end - s.start
		}
		if t.lengths[i] != s.end-s.start || line[s.start] != '"' || slices.Contains(line[s.start:s.end], '\\') {
			t.lengths[i] = -1
		}
		if t.lengths[i] > 0 && s.field == absent {
			add(s.start+1, false)
			add(s.end-1, true)
		} else {
			finish(s.start, s.field)
			from = s.end
		}
	}
	finish(len(line), absent)
}

// fitsWords is kept apart so that its loop has the registers to itself.
//
//go:noinline
func fitsWords(text []byte, words []templateWord) bool {
	for i := range words {
		word, w := &words[i], wordAt(text, 8*i)
		// The fixed bytes are blanked out, or a quote among them could mark the plain byte after it.
		if w&word.fixed != word.text || word.plain != 0 && markSpecial(w|word.fixed)&word.plain != 0 {
			return false
		}
	}
	return true
}

// followTemplate returns the size of the first line in text, or 0 if it does not fit the template.
func (j *jsonSplitter) followTemplate(text []byte, values [][]byte) int {
	steps := j.template.steps
	if values[0] = nil; len(values) > 1 { // Mostly there is one, and clear is a call.
		clear(values)
	}
	for i, at := 0, 0; i < len(steps); i++ {
		step := &steps[i]
		if at+step.size+8 > len(text) || !fitsWords(text[at:], step.words) {
			return 0
		}
		if at += step.size; i == len(steps)-1 {
			return at
		}
		end, escaped := 0, false
		if text[at] == '"' {
			end = nextSpecial(text, at+1) + 1
		}
		if end == 0 || text[end-1] != '"' {
			if end, escaped = scanScalar(text, at); end < 0 {
				return 0
			}
		}
		if step.field != absent && !escaped && text[at] == '"' {
			values[step.field] = text[at+1 : end-1]
		} else if step.field != absent {
			values[step.field] = j.textOf(text[at:end], escaped, step.field)
		}
		at = end
	}
	return 0
}
