package logs

import (
	"bytes"
	"errors"
	"strings"

	"preheat/pipeline/normalize"
)

var errNotAccess = errors.New(`it is not in the common or combined log format: client - user [time] "request" status ...`)

// An accessLine is a line of an access log, cut into its main pieces. Escapes are still in them.
type accessLine struct {
	// before is what precedes the time, and after what follows the status.
	before, time, request, status, after []byte
}

func parseAccess(line []byte) (a accessLine, err error) {
	open := bytes.IndexByte(line, '[')
	for open >= 0 && (open == 0 || line[open-1] != ' ' || len(line) < open+4 || !isDigit(line[open+1]) || line[open+3] == ':') {
		// An IPv6 address may stand in brackets too.
		next := bytes.IndexByte(line[open+1:], '[')
		if next < 0 {
			return a, errNotAccess
		}
		open += 1 + next
	}
	if open < 0 {
		return a, errNotAccess
	}
	rest := line[open+1:]
	quote := bytes.IndexByte(rest, '"')
	if quote < 2 || rest[quote-1] != ' ' {
		return a, errNotAccess
	}
	timeEnd := quote - 2
	if rest[timeEnd] != ']' {
		if timeEnd = bytes.IndexByte(rest[:quote], ']'); timeEnd < 0 {
			return a, errNotAccess
		}
	}
	a.before, a.time = line[:open-1], rest[:timeEnd]
	a.request, rest = untilQuote(rest[quote+1:])
	if len(rest) < 4 || rest[0] != ' ' || !isDigit(rest[1]) || !isDigit(rest[2]) || !isDigit(rest[3]) || len(rest) > 4 && rest[4] != ' ' {
		return a, errNotAccess
	}
	a.status, a.after = rest[1:4], rest[4:]
	return a, nil
}

// untilQuote cuts text at its first quote that no backslash escapes. With none, all of it is inside.
func untilQuote(text []byte) (inside, rest []byte) {
	for from := 0; ; {
		quote := bytes.IndexByte(text[from:], '"')
		if quote < 0 {
			return text, nil
		}
		quote += from
		escapes := 0
		for escapes < quote && text[quote-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return text[:quote], text[quote+1:]
		}
		from = quote + 1
	}
}

// splitRequest takes "GET /path HTTP/1.1" apart. A target may hold spaces, and old clients send no protocol.
func splitRequest(request []byte) (method, target, protocol []byte) {
	space := bytes.IndexByte(request, ' ')
	if space < 0 {
		return nil, nil, nil
	}
	method, target = request[:space], request[space+1:]
	last := len(target) - len(" HTTP/1.1")
	if last < 0 || string(target[last:last+6]) != " HTTP/" {
		last = bytes.LastIndex(target, []byte(" HTTP/"))
	}
	if last >= 0 {
		return method, target[:last], target[last+1:]
	}
	if !bytes.HasPrefix(target, []byte{'/'}) {
		return nil, nil, nil
	}
	return method, target, nil
}

// quotedField returns the nth quoted field after the status, from 0.
func (a *accessLine) quotedField(n int) (field []byte) {
	for rest := a.after; n >= 0; n-- {
		_, opened, found := bytes.Cut(rest, []byte{'"'})
		if !found {
			return nil
		}
		field, rest = untilQuote(opened)
	}
	return field
}

func firstWord(text []byte) []byte {
	word, _, _ := bytes.Cut(bytes.TrimLeft(text, " "), []byte{' '})
	return word
}

// unescapeLogged undoes what nginx and Apache do to quotes, backslashes and unprintable bytes. It may use room.
func unescapeLogged(text []byte, room *[]byte) []byte {
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	plain := (*room)[:0]
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) {
			if known := strings.IndexByte(`"\bnrtv`, text[i+1]); known >= 0 {
				c, i = "\"\\\b\n\r\t\v"[known], i+1
			} else if value, ok := normalize.HexByte(text[i+2:]); ok && text[i+1] == 'x' {
				c, i = value, i+3
			}
		}
		plain = append(plain, c)
	}
	*room = plain
	return plain
}

func isDigit(c byte) bool { return c-'0' <= 9 }
