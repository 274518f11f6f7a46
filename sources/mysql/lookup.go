package mysql

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A lookup is a statement so plain that a term's rows are just those of one table that pass its conditions:
//
//	SELECT columns FROM table WHERE column = ? [AND ...] [ORDER BY columns] [LIMIT n]
//
// Further conditions compare a column with a parameter, a constant or NULL.
type lookup struct {
	table tableName
	// selected, from and where are the statement's clauses, in which parameter i is listColumn(i).
	selected, from, where string
	// named lists the columns in selected.
	named []string
	// keys has the column that each parameter must equal.
	keys  []string
	order []orderedColumn
	// limit is 0 for all rows.
	limit int
}

type orderedColumn struct {
	name       string
	descending bool
}

// The grammar of a lookup is a pattern over one letter for each token.
var (
	keywordLetters = map[string]byte{
		"SELECT": 'S', "FROM": 'F', "WHERE": 'W', "AND": 'A', "ORDER": 'O', "BY": 'B', "LIMIT": 'L',
		"AS": 'a', "ASC": 'd', "DESC": 'd', "IS": 'I', "NOT": 'N', "NULL": 'U', "TRUE": 't', "FALSE": 't',
	}
	lookupGrammar = regexp.MustCompile(strings.NewReplacer(
		"item", `(?:\*|n\.\*|n(?:\.n)?(?:an)?)`,
		"condition", `n(?:\.n)?(?:=\?|(?:=|<>|!=|[<>]=?)(?:-?9|t)|IN?U)`,
		"key", `n(?:\.n)?d?`,
	).Replace(`^S(item(?:,item)*)F(n(?:\.n)?(?:a?n)?)W(condition(?:Acondition)*)(?:OB(key(?:,key)*))?(?:L(9))?$`))
)

func letterOf(t token) byte {
	switch keyword, found := keywordLetters[strings.ToUpper(t.text)]; {
	case found:
		return keyword
	case t.kind == word && strings.Trim(t.text, "0123456789") == "":
		return '9'
	case t.kind == word || t.kind == quotedName:
		return 'n'
	case t.kind == quotedText:
		return 't'
	case len(t.text) == 1:
		return t.text[0]
	}
	return '~'
}

// asLookup returns nil for a statement that is anything more than a lookup.
func (s *statement) asLookup() *lookup {
	letters := make([]byte, len(s.tokens))
	for i, next := range s.tokens {
		letters[i] = letterOf(next)
	}
	bounds := lookupGrammar.FindSubmatchIndex(letters)
	if bounds == nil {
		return nil
	}
	clause := func(group int) []token { return s.tokens[max(bounds[2*group], 0):max(bounds[2*group+1], 0)] }
	selected, from, where, order, limit := clause(1), clause(2), clause(3), clause(4), clause(5)

	found := &lookup{table: tableName{from[0].name()}}
	if len(from) > 1 && from[1].is(".") {
		found.table = append(found.table, from[2].name())
	}
	found.from = rewrite(s.sql, from, func(i int) string { return from[i].text })
	found.selected = rewrite(s.sql, selected, func(i int) string {
		if selected[i].is("*") && (i == 0 || selected[i-1].is(",")) {
			return from[len(from)-1].text + ".*"
		}
		return selected[i].text
	})
	found.where = rewrite(s.sql, where, func(i int) string {
		if where[i].kind != placeholder {
			return where[i].text
		}
		found.keys = append(found.keys, where[i-2].name())
		return listColumn(len(found.keys) - 1)
	})
	aliases := found.readNames(selected)
	if !found.readOrder(order, aliases) {
		return nil
	}
	if len(limit) > 0 {
		rows, err := strconv.ParseInt(limit[0].text, 10, 32)
		if err != nil || rows == 0 {
			return nil
		}
		found.limit = int(rows)
	}
	return found
}

// isColumnAt reports whether the token at i is a name, and not one that qualifies the next.
func isColumnAt(tokens []token, i int) bool {
	return letterOf(tokens[i]) == 'n' && (i+1 == len(tokens) || !tokens[i+1].is("."))
}

func (l *lookup) readNames(selected []token) (aliases []string) {
	for i, next := range selected {
		if i > 0 && selected[i-1].is("AS") {
			aliases = append(aliases, next.name())
		} else if isColumnAt(selected, i) {
			l.named = append(l.named, next.name())
		}
	}
	return aliases
}

// readOrder reports false for an order by an alias, which hides the table's column of that name.
func (l *lookup) readOrder(order []token, aliases []string) bool {
	for i, next := range order {
		if next.is("DESC") {
			l.order[len(l.order)-1].descending = true
		} else if isColumnAt(order, i) {
			if slices.ContainsFunc(aliases, func(alias string) bool { return strings.EqualFold(alias, next.name()) }) {
				return false
			}
			l.order = append(l.order, orderedColumn{name: next.name()})
		}
	}
	return true
}
