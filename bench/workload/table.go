package workload

import (
	"fmt"
	"testing"

	"preheat/internal/testserver"
)

// Query is what the application asks of the table for one term.
const Query = "SELECT id, title, price FROM results WHERE term = ? ORDER BY pos LIMIT 10"

// Table creates `results` in a new database: three rows for nine in ten of the hottest fifth
// of the phrases, indexed on (term, pos). Give the server a buffer pool that holds it.
func (w Workload) Table(t testing.TB, server *testserver.MySQL) *testserver.Database {
	t.Helper()
	database := server.NewDatabase(t, `CREATE TABLE results (
		id BIGINT NOT NULL PRIMARY KEY, term VARCHAR(64) NOT NULL, pos INT NOT NULL,
		title VARCHAR(100) NOT NULL, price DECIMAL(8,2) NOT NULL)`)
	const rowsPerInsert = 15_000
	var values, phrase []byte
	id, phrases := 0, uint64(w.Phrases/5)
	for rank := range phrases {
		phrase = AppendPhrase(phrase[:0], rank)
		for pos := 1; pos <= 3 && rank%10 != 9; pos++ {
			id++
			values = fmt.Appendf(values, ",(%d,'%s',%d,'%s, model %d',%d.%02d)", id, phrase, pos, phrase, id%997, id%500, id%100)
		}
		if len(values) > 0 && (id%rowsPerInsert == 0 || rank == phrases-1) {
			database.Run(t, "INSERT INTO results VALUES "+string(values[1:]))
			values = values[:0]
		}
	}
	database.Run(t, "ALTER TABLE results ADD INDEX by_term (term, pos); ANALYZE TABLE results")
	return database
}
