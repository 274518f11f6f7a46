package encode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"preheat/pipeline"
)

// commandMaker has a program make the values: one line of JSON to it for each term, and one back.
// Both lines carry a number, so that stray output cannot shift a value to another term's key.
type commandMaker struct {
	process *process
	shape   pipeline.Shape
	rows    *jsonNotation
	// asked and answered count the requests sent and the answers read.
	asked, answered int64
}

func startCommand(ctx context.Context, format Format, shape pipeline.Shape, columns []pipeline.Column) (*commandMaker, error) {
	// JSON parsers would round a DECIMAL that came as a number.
	columns = slices.Clone(columns)
	for i := range columns {
		if columns[i].Kind == pipeline.Decimal {
			columns[i].Kind = pipeline.Text
		}
	}
	started, err := startProcess(ctx, format.Command)
	if err != nil {
		return nil, err
	}
	return &commandMaker{process: started, shape: shape, rows: newJSON(columns)}, nil
}

func (c *commandMaker) fill(orders []order) error {
	var requests []byte
	for _, asked := range orders {
		if longer, err := c.appendRequest(requests, asked); err != nil {
			reject(asked.entry, err.Error())
		} else {
			requests = longer
			c.asked++
		}
	}
	c.process.send(requests)
	for _, asked := range orders {
		if asked.entry.State == pipeline.Rejected {
			continue
		}
		line, err := c.process.receive()
		if err == nil {
			c.answered++
			asked.entry.Value, err = parseAnswer(line, c.answered)
		}
		if err != nil {
			return c.process.failure(fmt.Errorf("at the term %s: %w", quoteTerm(c.shape, asked.entry.Term), err))
		}
		if asked.entry.Value == nil && asked.entry.State == pipeline.Found {
			reject(asked.entry, "cache.command gave it no value")
		}
	}
	return nil
}

func (c *commandMaker) appendRequest(dst []byte, asked order) ([]byte, error) {
	dst = strconv.AppendInt(append(dst, `{"id":`...), c.asked+1, 10)
	dst, _ = appendJSONString(append(dst, `,"key":`...), []byte(asked.entry.Key))
	dst = c.appendTerm(append(dst, `,"term":`...), asked.entry.Term)
	dst, err := c.rows.appendRows(append(dst, `,"rows":`...), asked.rows)
	if err != nil {
		return nil, err
	}
	return append(dst, "}\n"...), nil
}

// appendTerm writes a string or, for named parts, an object.
func (c *commandMaker) appendTerm(dst []byte, term pipeline.Term) []byte {
	if slices.Equal(c.shape, pipeline.SinglePart()) {
		dst, _ = appendJSONString(dst, []byte(term))
		return dst
	}
	separator := byte('{')
	for i, part := range c.shape.Split(nil, term) {
		dst, _ = appendJSONString(append(dst, separator), []byte(c.shape[i]))
		dst, _ = appendJSONString(append(dst, ':'), []byte(part))
		separator = ','
	}
	return append(dst, '}')
}

// parseAnswer returns nil for an answer that there is nothing to cache.
func parseAnswer(line []byte, id int64) ([]byte, error) {
	var answer struct {
		ID     int64   `json:"id"`
		Text   *string `json:"text"`
		Base64 *[]byte `json:"base64"`
		Skip   bool    `json:"skip"`
	}
	// The parser would put U+FFFD in the place of bytes that are not UTF-8.
	if utf8.Valid(line) && json.Unmarshal(line, &answer) == nil && answer.ID == id {
		switch text, binary := answer.Text != nil, answer.Base64 != nil; {
		case text && !binary && !answer.Skip:
			return []byte(*answer.Text), nil
		case binary && !text && !answer.Skip:
			return *answer.Base64, nil
		case answer.Skip && !text && !binary:
			return nil, nil
		}
	}
	return nil, fmt.Errorf(`it printed %.200q; it must print one line of JSON, in UTF-8, with "id":%d and one of "text", "base64" or "skip"`, line, id)
}

func (c *commandMaker) finish() error {
	c.process.endInput()
	line, err := c.process.receive()
	if errors.Is(err, errExitedCleanly) {
		return nil
	}
	if err == nil {
		err = fmt.Errorf("it printed %.200q; only answers may go to standard output", line)
	}
	return c.process.failure(fmt.Errorf("after the last term: %w", err))
}

func (c *commandMaker) abandon() { c.process.stop() }
