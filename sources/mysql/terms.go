package mysql

import (
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"preheat/pipeline"
)

type parameterKind uint8

const (
	textParameter parameterKind = iota
	integerParameter
	// numberParameter is for a table's DECIMAL, FLOAT or DOUBLE column.
	numberParameter
	// untypedParameter is text for want of a term_type or a known column.
	untypedParameter
	// numeralParameter is an untyped one that the server has been seen to read as a number.
	numeralParameter
)

func (p parameter) isSentAsText() bool {
	return p.kind != integerParameter && p.kind != numberParameter
}

// maxTermBytes keeps a single term's request far below any usual max_allowed_packet.
const maxTermBytes = 64 << 10

var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,34})(\.\d{1,30})?$`)

// rejection says why a term cannot be asked for, or is empty.
// The server would take "12abc" for 12 and "abc" for 0, and what an application makes of "007" is not known.
func (s *statement) rejection(term pipeline.Term, parts []string) string {
	if len(term) > maxTermBytes {
		return "the term is longer than 64 KiB"
	}
	for _, parameter := range s.parameters {
		switch part := parts[parameter.part]; {
		case parameter.kind == integerParameter && !isInteger(part):
			return s.shape[parameter.part] + " is not a plain 64-bit integer"
		case parameter.kind == numberParameter && !plainNumber.MatchString(part):
			return s.shape[parameter.part] + " is not a plain number"
		case parameter.kind == numeralParameter && !plainNumber.MatchString(part):
			return s.shape[parameter.part] + notANumber
		case !utf8.ValidString(part):
			return s.shape[parameter.part] + " is not valid UTF-8"
		}
	}
	return ""
}

// isInteger accepts exactly what the server prints for a signed or unsigned BIGINT.
func isInteger(text string) bool {
	digits, negative := strings.CutPrefix(text, "-")
	value, err := strconv.ParseUint(digits, 10, 64)
	return err == nil && (digits[0] != '0' || text == "0") && (!negative || value <= 1<<63)
}

// appendValue appends a part that rejection has passed, as SQL.
func (p parameter) appendValue(dst []byte, parts []string, collation string) []byte {
	if p.isSentAsText() {
		return appendLiteral(dst, parts[p.part], collation)
	}
	return append(dst, parts[p.part]...)
}

// appendLiteral appends valid UTF-8 as a string that means the same in every sql_mode.
func appendLiteral(dst []byte, text, collation string) []byte {
	if strings.ContainsAny(text, "\\\x00") {
		dst = hex.AppendEncode(append(dst, "_utf8mb4 X'"...), []byte(text))
		return append(append(dst, "' COLLATE "...), collation...)
	}
	dst = append(append(dst, '\''), strings.ReplaceAll(text, "'", "''")...)
	return append(dst, '\'')
}
