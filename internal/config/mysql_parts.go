package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// AnyPart stands for the term's parts in a setting that was given as one value and not as a map.
const AnyPart = ""

// MySQLWhere maps each column that must equal a part of the term to the name of that part.
type MySQLWhere map[string]string

// UnmarshalYAML implements yaml.Unmarshaler.
func (w *MySQLWhere) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = MySQLWhere{node.Value: AnyPart}
		return nil
	}
	if node.Decode((*map[string]string)(w)) != nil {
		return errors.New("give a column, or a map from columns to parts of the term, such as {tenant_id: tenant, word: q}")
	}
	return nil
}

func (w MySQLWhere) String() string { return describePairs(w) }

// A TermType says how a part of a term is sent to the server.
type TermType string

// The term types.
const (
	StringTerm TermType = "string"
	IntTerm    TermType = "int"
)

// TermTypes maps the names of a term's parts to their types.
type TermTypes map[string]TermType

// UnmarshalYAML implements yaml.Unmarshaler.
func (t *TermTypes) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*t = TermTypes{AnyPart: TermType(node.Value)}
	} else if node.Decode((*map[string]TermType)(t)) != nil {
		return errors.New("give string or int, or a map from parts of the term to those, such as {tenant: int}")
	}
	for _, termType := range *t {
		if termType != StringTerm && termType != IntTerm {
			return fmt.Errorf("%q is not a term type; give string or int", termType)
		}
	}
	return nil
}

// Of returns the type given for a part, or "" if there is none.
func (t TermTypes) Of(part string) TermType { return cmp.Or(t[part], t[AnyPart]) }

func (t TermTypes) String() string { return describePairs(t) }

// describePairs gives equal text for equal settings.
func describePairs[Value ~string](setting map[string]Value) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(setting)) {
		if value := string(setting[key]); key == AnyPart || value == AnyPart {
			pairs = append(pairs, key+value)
		} else {
			pairs = append(pairs, key+": "+value)
		}
	}
	return strings.Join(pairs, ", ")
}
