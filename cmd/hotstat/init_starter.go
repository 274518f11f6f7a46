package main

import (
	"bytes"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"
)

// A starter is what differs between the configs that init writes.
type starter struct {
	Path, Format, Term string
}

var exampleStarter = starter{Path: "logs/access.log*", Format: "access", Term: "param:q"}

const starterText = `# One preheat job. Change the lines marked EDIT, then try it with "warmer check".
# ${VAR} comes from the environment. Relative paths start at this file's folder.

name: search  # names the lock, the markers and the metrics

logs:
  paths:  # EDIT: files, folders, globs or s3://, compressed or not
    - {{quote .Path}}
  format: {{.Format}}
  term: {{quote .Term}}
  # period: day  # count only yesterday; or week, month, year, or a span up to now such as 6h
  normalize: [trim]  # as the application does, in its order: lower, squeeze, nfkc, urldecode, unquote

select:
  top: 20%  # of the distinct terms, or a number; "hotstat report" shows what each size is worth

mysql:
  dsn: ${MYSQL_DSN}  # user:password@tcp(host:3306)/database
  # EDIT: what the application asks for one term
  query: SELECT id, title, price FROM results WHERE term = ? ORDER BY pos LIMIT 10
  # Or, fetched as sets and several times faster:
  # table: results
  # where: term
  # columns: [id, title, price]
  # order_by: [pos]
  # limit: 10

snapshot:
  dir: snapshots  # or s3://

cache:
  key: "search:{{"{{term}}"}}"  # EDIT: the application's key; also {{"{{term | md5}}"}}, sha1, sha256, urlencode
  value: rows  # EDIT: as the application stores it: rows (an array of objects), row or scalar
  encoding: json  # or raw, hash, msgpack, php, pickle
  ttl: 5h  # from the time the rows were read; longer than the gap between windows
  jitter: 30m  # each key lives up to this much longer, so that they do not expire together

redis:
  url: ${REDIS_URL}  # redis://, rediss:// or unix://; any node of a cluster will do

schedule:  # of any number of warmers, one loads in each window
  cron: "0 */4 * * *"
  timezone: UTC
`

func (s starter) render() ([]byte, error) {
	layout, err := template.New("config").Funcs(template.FuncMap{"quote": quoteSetting}).Parse(starterText)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = layout.Execute(&text, s)
	return text.Bytes(), err
}

// quoteSetting writes text as a YAML value of one line, from which the config reader gets the same text back.
func quoteSetting(text string) (string, error) {
	quoted, err := yaml.Marshal(&yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text})
	return strings.TrimSpace(string(quoted)), err
}
