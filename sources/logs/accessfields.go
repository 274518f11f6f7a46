package logs

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"preheat/pipeline"
	"preheat/pipeline/normalize"
)

// An accessKind is a field of an access log, by its place in accessNames.
type accessKind int

const (
	accessURL accessKind = iota
	accessPath
	accessQuery
	accessMethod
	accessProtocol
	accessStatus
	accessBytes
	accessReferer
	accessAgent
	accessClient
	accessUser
	accessTime
	accessParam
)

var (
	accessNames   = []string{"url", "path", "query", "method", "protocol", "status", "bytes", "referer", "agent", "client", "user", "time"}
	accessAliases = map[string]string{"referrer": "referer", "user_agent": "agent", "ip": "client"}
)

type accessField struct {
	kind  accessKind
	param string
	room  []byte
}

func (s *scan) accessLayout() (*layout, error) {
	l, err := s.newLayout(fieldDefaults{term: "url", time: "time"})
	if err != nil {
		return nil, err
	}
	var fields []accessField
	for _, name := range l.fields {
		field := accessField{kind: accessKind(slices.Index(accessNames, cmp.Or(accessAliases[name], name)))}
		if param, found := strings.CutPrefix(name, "param:"); found && param != "" {
			field = accessField{kind: accessParam, param: param}
		}
		if field.kind < 0 {
			return nil, pipeline.Usagef("an access log has no field %q; choose param:NAME or one of: %s", name, strings.Join(accessNames, ", "))
		}
		fields = append(fields, field)
	}
	l.newSplitter = func() splitter { return &accessSplitter{fields: slices.Clone(fields)} }
	return l, nil
}

type accessSplitter struct {
	fields []accessField
	room   []byte
}

func (s *accessSplitter) split(text []byte, values [][]byte) (int, error) {
	line, size := firstLine(text)
	var a accessLine
	if !a.parse(line) {
		return size, errNotAccess
	}
	method, target, protocol := splitRequest(a.request())
	if a.escaped {
		target = unescapeLogged(target, &s.room)
	}
	for i := range s.fields {
		var value []byte
		var err error
		switch field := &s.fields[i]; field.kind {
		case accessParam:
			value, err = field.findParam(queryOf(target))
		case accessURL:
			value = target
		case accessPath:
			field.room, err = normalize.AppendURLDecoded(field.room[:0], pathOf(target), '+')
			value = field.room
		case accessQuery:
			value = queryOf(target)
		case accessMethod:
			value = method
		case accessProtocol:
			value = protocol
		case accessStatus:
			value = a.status()
		case accessBytes:
			value = firstWord(a.after())
		case accessReferer, accessAgent:
			value = unescapeLogged(a.quotedField(int(field.kind-accessReferer)), &field.room)
		case accessClient:
			value = firstWord(a.before())
		case accessUser:
			value = a.before()[bytes.LastIndexByte(a.before(), ' ')+1:]
		case accessTime:
			value = a.time()
		}
		if err != nil {
			return size, err
		}
		values[i] = value
	}
	return size, nil
}

func queryOf(target []byte) []byte {
	if mark := bytes.IndexByte(target, '?'); mark >= 0 {
		return target[mark+1:]
	}
	return nil
}

// pathOf also takes the whole URL that a client sends to a proxy.
func pathOf(target []byte) []byte {
	path, _, _ := bytes.Cut(target, []byte{'?'})
	if len(path) == 0 || path[0] == '/' {
		return path
	}
	if _, afterScheme, found := bytes.Cut(path, []byte("://")); found {
		if slash := bytes.IndexByte(afterScheme, '/'); slash >= 0 {
			return afterScheme[slash:]
		}
		return []byte{'/'}
	}
	return path
}

// findParam returns the first value of the field's parameter, decoded.
func (f *accessField) findParam(query []byte) (value []byte, err error) {
	for len(query) > 0 {
		pair := query
		if end := bytes.IndexByte(query, '&'); end >= 0 {
			pair, query = query[:end], query[end+1:]
		} else {
			query = nil
		}
		nameEnd, encoded := 0, false
		for ; nameEnd < len(pair) && pair[nameEnd] != '='; nameEnd++ {
			encoded = encoded || pair[nameEnd] == '%' || pair[nameEnd] == '+'
		}
		name := pair[:nameEnd]
		if encoded {
			if f.room, err = normalize.AppendURLDecoded(f.room[:0], name, ' '); err != nil {
				continue
			}
			name = f.room
		}
		if len(name) == len(f.param) && name[0] == f.param[0] && (len(name) == 1 || string(name) == f.param) {
			f.room, err = normalize.AppendURLDecoded(f.room[:0], pair[min(nameEnd+1, len(pair)):], ' ')
			return f.room, err
		}
	}
	return nil, nil
}
