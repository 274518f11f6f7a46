package mysql

import (
	"maps"
	"slices"
	"strings"

	"preheat/internal/config"
	"preheat/pipeline"
)

// A statement is the query that gives one term's rows. Whatever else fetches them must agree with it.
type statement struct {
	// setting is the config path that the statement comes from.
	setting string
	// sql has a ? for each parameter, and tokens are its tokens.
	sql        string
	tokens     []token
	parameters []parameter
	shape      pipeline.Shape
}

// A parameter is filled with one part of the term.
type parameter struct {
	part int
	kind parameterKind
}

// queryStatement reads mysql.query.
func queryStatement(section config.MySQL, shape pipeline.Shape, sqlMode string) (*statement, error) {
	tokens := lex(section.Query, sqlMode)
	for len(tokens) > 0 && tokens[len(tokens)-1].is(";") {
		tokens = tokens[:len(tokens)-1]
	}
	if err := checkOneSelect(tokens); err != nil {
		return nil, err
	}
	for _, part := range slices.Sorted(maps.Keys(section.TermType)) {
		if _, err := partIndex(shape, part, "mysql.term_type"); err != nil && part != config.AnyPart {
			return nil, err
		}
	}
	query := &statement{setting: "mysql.query", shape: shape}
	for i, next := range tokens {
		if next.kind != placeholder {
			continue
		}
		part, err := partIndex(shape, next.text[1:], query.setting)
		if err != nil {
			return nil, err
		}
		kind := untypedParameter
		switch section.TermType.Of(shape[part]) {
		case config.StringTerm:
			kind = textParameter
		case config.IntTerm:
			kind = integerParameter
		}
		query.parameters = append(query.parameters, parameter{part: part, kind: kind})
		tokens[i].text = "?"
	}
	query.sql = rewrite(section.Query, tokens, func(i int) string { return tokens[i].text })
	query.tokens = lex(query.sql, sqlMode)
	if len(query.parameters) == 0 {
		return nil, pipeline.Usagef("mysql.query does not use the term; write ? or :%s where it belongs, without quotes", shape[0])
	}
	return query, query.checkPartsUsed()
}

func checkOneSelect(tokens []token) error {
	if len(tokens) == 0 || !slices.ContainsFunc([]string{"SELECT", "WITH", "("}, tokens[0].is) {
		return pipeline.Usagef("mysql.query does not start with SELECT or WITH; give a query that only reads")
	}
	for i, next := range tokens[1:] {
		if next.is(";") {
			return pipeline.Usagef("mysql.query holds more than one statement; give one SELECT")
		}
		// A read-only session may still write files and variables.
		if before := tokens[i]; next.is("INTO") && !before.is(".") && !before.is("@") {
			return pipeline.Usagef("mysql.query has an INTO clause; remove it, so that the query returns its rows")
		}
	}
	return nil
}

// partIndex finds a part by name. AnyPart is the only part of a term that has one.
func partIndex(shape pipeline.Shape, name, setting string) (int, error) {
	parts := strings.Join(shape, ", ")
	switch index := slices.Index(shape, name); {
	case index >= 0:
		return index, nil
	case name != config.AnyPart:
		return 0, pipeline.Usagef("%s names the part %q, but the term has only: %s", setting, name, parts)
	case len(shape) > 1:
		return 0, pipeline.Usagef("%s does not say which part of the term it means (%s); write :%s in a query, or where: {column: %[3]s} with a table",
			setting, parts, shape[0])
	}
	return 0, nil
}

// checkPartsUsed guards against one tenant's rows being cached under every tenant's key.
func (s *statement) checkPartsUsed() error {
	for index, name := range s.shape {
		if !slices.ContainsFunc(s.parameters, func(p parameter) bool { return p.part == index }) {
			return pipeline.Usagef("%s does not use the term's part %q, so terms that differ in it would get the same rows; "+
				"compare a column with it or, if that is meant, use a query with AND :%[2]s IS NOT NULL", s.setting, name)
		}
	}
	return nil
}
