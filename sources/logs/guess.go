package logs

import (
	"bytes"
	"encoding/json"

	"preheat/internal/config"
)

// sampleRows is how many lines at the top of a log are looked at.
const sampleRows = 50

// wholeLines returns the complete lines at the beginning of a text as a chunk.
func wholeLines(head []byte) []byte {
	if len(head) >= headBytes {
		head = head[:lastLineEnd(head)]
	}
	end := 0
	for lines := 0; lines < 4*sampleRows && end < len(head); lines++ {
		line, _, _ := bytes.Cut(head[end:], []byte{'\n'})
		end = min(end+len(line)+1, len(head))
	}
	return withNewline(append(make([]byte, 0, end+1+padding), head[:end]...))
}

// GuessFormat returns the format that nearly all lines at the beginning of a text plainly have, and otherwise lines.
func GuessFormat(head []byte) config.Format {
	text := wholeLines(head)
	var lines, objects, requests int
	for rest := text; len(rest) > 0 && lines < sampleRows; {
		line, size := firstLine(rest)
		if trimmed := bytes.TrimSpace(line); len(trimmed) > 0 {
			lines++
			if trimmed[0] == '{' && json.Valid(line) {
				objects++
			} else if new(accessLine).parse(line, rest) {
				requests++
			}
		}
		rest = rest[size:]
	}
	nearlyAll := func(n int) bool { return n > 0 && n*5 >= lines*4 }
	switch {
	case nearlyAll(objects):
		return config.FormatJSON
	case nearlyAll(requests):
		return config.FormatAccess
	}
	for _, delimiter := range []byte("\t,;") {
		if bytes.IndexByte(text, delimiter) < 0 {
			continue
		}
		table := sampleTable(text, dialect{delimiter: delimiter, quoted: delimiter != '\t'})
		switch {
		case table.width < 2 || table.agreeing < 2 || !nearlyAll(table.agreeing) || !table.fillsTwoColumns():
		case delimiter == '\t':
			return config.FormatTSV
		default:
			return config.FormatCSV
		}
	}
	return config.FormatLines
}

func looksLikeUTF16(head []byte) bool {
	head = head[:min(len(head), 1024)]
	newlines := bytes.Count(head, []byte{'\n'})
	return newlines > 0 && bytes.Count(head, []byte{0}) > newlines &&
		max(bytes.Count(head, []byte("\n\x00")), bytes.Count(head, []byte("\x00\n")))*2 > newlines
}
