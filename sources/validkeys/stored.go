package validkeys

import (
	"regexp"
	"strings"
)

const storedColumn = `\s*(?:[\pL\w$]+\.)*(?:\*|[\pL\w$]+(?:\s+(?:AS\s+)?[\pL\w$]+)?)\s*`

var (
	// aside matches what holds no key: names in quotes, strings, plain comments, and the start of a subquery in a condition.
	aside         = regexp.MustCompile(`(?is)` + "`(?:[^`]|``)*`" + `|'(?:[^'\\]|\\.)*'|/\*[^!M].*?\*/|(?:#|--\s)[^\n]*|\b(?:IN|EXISTS)\s*\(\s*SELECT\b`)
	storedColumns = regexp.MustCompile(`(?i)^\s*SELECT\s+(?:DISTINCT\s)?` + storedColumn + `(?:,` + storedColumn + `)*\sFROM\s`)
	// reshaping is what storedColumns cannot see: a second source of rows, and the one cast that looks like a name.
	reshaping = regexp.MustCompile(`(?is)\bSELECT\b.*\bSELECT\b|\bBINARY\b.*\bFROM\b`)
)

// selectsStoredColumns reports whether a query gives columns as their table or view has them.
// An expression or a UNION has a collation of its own, which says nothing of how a lookup compares.
func selectsStoredColumns(query string) bool {
	bare := aside.ReplaceAllStringFunc(query, func(text string) string {
		switch {
		case strings.HasPrefix(text, "`"):
			return "name"
		case strings.HasPrefix(text, "'"):
			return "''"
		}
		return " "
	})
	return storedColumns.MatchString(bare) && !reshaping.MatchString(bare)
}
