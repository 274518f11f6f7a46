package encode

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"preheat/pipeline"
)

// A keyFunction changes a part on its way into a key.
type keyFunction struct {
	// apply replaces key[from:] with its image.
	apply       func(key []byte, from int) []byte
	fixedLength bool
	// collides means that two texts with one image are known.
	collides bool
}

var keyFunctions = map[string]keyFunction{
	"md5": {fixedLength: true, collides: true, apply: func(key []byte, from int) []byte {
		sum := md5.Sum(key[from:])
		return hex.AppendEncode(key[:from], sum[:])
	}},
	"sha1": {fixedLength: true, apply: func(key []byte, from int) []byte {
		sum := sha1.Sum(key[from:])
		return hex.AppendEncode(key[:from], sum[:])
	}},
	"sha256": {fixedLength: true, apply: func(key []byte, from int) []byte {
		sum := sha256.Sum256(key[from:])
		return hex.AppendEncode(key[:from], sum[:])
	}},
	"urlencode": {apply: func(key []byte, from int) []byte {
		return append(key[:from], url.QueryEscape(string(key[from:]))...)
	}},
}

// A placeholder is a {{part | function}} together with the text before it.
type placeholder struct {
	before    string
	part      string
	functions []keyFunction
}

// A Template makes keys out of terms.
type Template struct {
	placeholders []placeholder
	after        string
	canonical    string
}

var placeholderPattern = regexp.MustCompile(`\{\{([^{}]*)\}\}`)

// ParseTemplate reads a key such as "search:{{term | md5}}". Single braces are ordinary text.
func ParseTemplate(text string) (Template, error) {
	if strings.HasPrefix(text, pipeline.BookkeepingPrefix) {
		return Template{}, fmt.Errorf("keys that begin with %q are preheat's own; use another prefix", pipeline.BookkeepingPrefix)
	}
	literals := placeholderPattern.Split(text, -1)
	if slices.ContainsFunc(literals, func(literal string) bool { return strings.Contains(literal, "{{") }) {
		return Template{}, errors.New("a {{ is not closed; write {{term}}")
	}
	matches := placeholderPattern.FindAllStringSubmatch(text, -1)
	if len(matches) == 0 {
		return Template{}, errors.New("every term would get the same key; put {{term}} where the term goes")
	}
	template := Template{after: literals[len(matches)]}
	for i, match := range matches {
		words := strings.Split(match[1], "|")
		for j := range words {
			words[j] = strings.TrimSpace(words[j])
		}
		if words[0] == "" {
			return Template{}, fmt.Errorf("%s names no part of the term; write {{term}}", match[0])
		}
		slot := placeholder{before: literals[i], part: words[0]}
		for _, name := range words[1:] {
			function, known := keyFunctions[name]
			if !known {
				return Template{}, fmt.Errorf("there is no function %q; use one of: %s",
					name, strings.Join(slices.Sorted(maps.Keys(keyFunctions)), ", "))
			}
			slot.functions = append(slot.functions, function)
		}
		template.placeholders = append(template.placeholders, slot)
		template.canonical += slot.before + "{{" + strings.Join(words, " | ") + "}}"
	}
	template.canonical += template.after
	return template, nil
}

// String spells the template in one way, however it was spaced.
func (t Template) String() string { return t.canonical }

// A keyMaker is a template bound to a shape.
type keyMaker struct {
	Template
	shape pipeline.Shape
	// indexes holds each placeholder's place in the shape.
	indexes []int
	parts   []string
}

func (t Template) bind(shape pipeline.Shape) (*keyMaker, error) {
	maker := &keyMaker{Template: t, shape: shape}
	for _, slot := range t.placeholders {
		index := slices.Index(shape, slot.part)
		if index < 0 {
			return nil, pipeline.Usagef("cache.key is %q, but terms have no part named %q; use {{%s}}",
				t, slot.part, strings.Join(shape, "}}, {{"))
		}
		maker.indexes = append(maker.indexes, index)
	}
	return maker, nil
}

func (k *keyMaker) appendKey(dst []byte, term pipeline.Term) []byte {
	k.parts = k.shape.Split(k.parts[:0], term)
	for i, slot := range k.placeholders {
		dst = append(dst, slot.before...)
		from := len(dst)
		dst = append(dst, k.parts[k.indexes[i]]...)
		for _, function := range slot.functions {
			dst = function.apply(dst, from)
		}
	}
	return append(dst, k.after...)
}

const (
	// md5Block is the length of the shortest texts with one digest that are known.
	md5Block     = 64
	neverCollide = math.MaxInt
)

// collidesFrom returns the length from which two terms may make one key. A key tells
// its term only if it holds every part, and no more than one placeholder varies in length.
func (k *keyMaker) collidesFrom() int {
	held := make([]bool, len(k.shape))
	varying, shortest := 0, neverCollide
	for i, slot := range k.placeholders {
		held[k.indexes[i]] = true
		if slices.ContainsFunc(slot.functions, func(f keyFunction) bool { return f.collides }) {
			shortest = md5Block
		}
		if !slices.ContainsFunc(slot.functions, func(f keyFunction) bool { return f.fixedLength }) {
			varying++
		}
	}
	if varying > 1 || slices.Contains(held, false) {
		return 0
	}
	return shortest
}
