package mysql

import (
	"context"
	"errors"
	"strings"

	"preheat/internal/mysqlconn"
	"preheat/pipeline"
)

// maxTermRowBytes is the most memory that one term's rows may take.
const maxTermRowBytes = 64 << 20

var errRoundOver = errors.New("the round has had its share")

// execute runs the statement for each of the first terms in one round trip, and returns how many it settled: one or more.
func (w *worker) execute(ctx context.Context, terms []*pipeline.Result) (settled int, err error) {
	request, count := w.script(terms)
	if count == 0 {
		w.reject(terms[0], "the term does not fit into a request; raise the server's max_allowed_packet")
		return 1, nil
	}
	err = w.conn.roundTrip(ctx, request, func(reply *reply) error {
		for {
			if err := w.readAnswer(reply, terms[settled]); err != nil {
				return err
			}
			if settled++; settled == count {
				return nil
			}
			if w.roundOver() {
				return errRoundOver
			}
			if err := reply.NextResultSet(); err != nil {
				return err
			}
		}
	})
	// The server runs nothing after a statement that fails, so an error is the next term's.
	switch cut := mysqlconn.CutReason(mysqlconn.Code(err)); {
	case err == nil || errors.Is(err, errRoundOver):
		return settled, nil
	case errors.Is(err, errTooLarge):
		w.reject(terms[settled], "the rows take more than 64 MiB; give the query a LIMIT")
	case settled < count && cut != "":
		w.reject(terms[settled], cut)
	case settled < count && refusesTerm(err):
		terms[settled].Rejection = "the server refuses the term: " + strings.ToValidUTF8(err.Error(), "?")
	default:
		return 0, err
	}
	return settled + 1, nil
}

// script returns the request for as many of the terms as fit in one.
func (w *worker) script(terms []*pipeline.Result) (request string, count int) {
	var fitting script
	query := w.plan.statement
	for _, term := range terms {
		longer, parts := fitting, w.split(term.Term)
		for _, twin := range query.twins(parts) {
			longer.execute(termStatement, query.parameters, twin, w.conn.Collation)
			longer.showWarnings()
		}
		longer.execute(termStatement, query.parameters, parts, w.conn.Collation)
		if w.plan.computes() {
			longer.showWarnings()
		}
		if longer.size() > w.conn.maxRequest() {
			break
		}
		fitting, count = longer, count+1
	}
	if count == 0 {
		return "", 0
	}
	return fitting.String(), count
}

func (w *worker) readAnswer(reply *reply, term *pipeline.Result) error {
	query, parts := w.plan.statement, w.split(term.Term)
	var ofTwins []mysqlconn.Warning
	for range query.twins(parts) {
		warnings, err := reply.warnings()
		if err == nil {
			err = reply.NextResultSet()
		}
		if err != nil {
			return err
		}
		ofTwins = append(ofTwins, warnings...)
	}
	// A table can be altered between two statements of a round trip.
	if err := reply.expect(w.plan.columns, 0); err != nil {
		return err
	}
	digitBits := w.store.digitBits
	rows, err := reply.rows(&w.store, maxTermRowBytes)
	if err != nil {
		return err
	}
	if w.plan.computes() {
		warnings, err := reply.warnings()
		if err != nil {
			return err
		}
		if reason := w.doubt(warnings, w.store.digitBits > digitBits); reason != "" {
			w.reject(term, reason)
			return nil
		}
		// The made-up term may not have got as far as the comparison.
		warnings = append(warnings, ofTwins...)
		for _, parameter := range query.parameters {
			if parameter.misread(parts, warnings) {
				term.Rejection = query.shape[parameter.part] + notANumber
				return nil
			}
		}
	}
	term.Rows = rows
	return nil
}

// doubt says why rows that came without an error may yet be wrong, or is empty.
func (w *worker) doubt(warnings []mysqlconn.Warning, digitBits bool) string {
	reason := w.conn.Doubt(warnings)
	if reason == "" && digitBits {
		return "the server's form of a BIT value is ambiguous; select it as a number, with + 0"
	}
	return reason
}

// reject is for reasons that the operator can remove.
func (w *worker) reject(term *pipeline.Result, reason string) {
	term.Rejection = reason
	w.warnOnce("rejecting terms: " + reason)
}

// refusesTerm reports whether a prepared statement failed on the value that it was given.
func refusesTerm(err error) bool {
	switch mysqlconn.Code(err) {
	case 1292, 1525, 1411: // not a date, not a UUID
		return true
	case 3141, 1064: // not JSON, not a full-text expression
		return true
	}
	return mixesCharsets(err)
}

// mixesCharsets reports whether text could not be put into the character set of a column.
func mixesCharsets(err error) bool {
	switch mysqlconn.Code(err) {
	case 1267, 1270, 1271, 1300, 1366, 3854, 3988:
		return true
	}
	return false
}
