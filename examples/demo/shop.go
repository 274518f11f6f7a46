package main

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	// Each query costs the embedded server time in proportion to the table.
	products       = 3_000
	loggedRequests = 30_000
	laterRequests  = 1_000

	// TRIM has preheat ask for each term alone: the embedded server would answer a join without its index.
	query = "SELECT id, TRIM(name) AS name, cents FROM products WHERE id = ?"
)

// A shop's products are asked for by Zipf's law. One in twenty has been withdrawn, and has no row.
type shop struct {
	byPopularity []int
	popularity   *rand.Zipf
}

func newShop() shop {
	random := rand.New(rand.NewPCG(1, 1))
	return shop{byPopularity: random.Perm(products), popularity: rand.NewZipf(random, 1.1, 2, products-1)}
}

func (s shop) requests(n int) []int {
	ids := make([]int, n)
	for i := range ids {
		ids[i] = s.byPopularity[s.popularity.Uint64()]
	}
	return ids
}

func (s shop) accessLog() (log []byte) {
	at := time.Now().Add(-loggedRequests * time.Second)
	for i, id := range s.requests(loggedRequests) {
		log = fmt.Appendf(log, "192.0.2.%d - - [%s] \"GET /product/%d HTTP/1.1\" 200 512 \"-\" \"Mozilla/5.0\"\n",
			i%250, at.Add(time.Duration(i)*time.Second).Format("02/Jan/2006:15:04:05 -0700"), id)
	}
	return log
}

func (s shop) fillTable(ctx context.Context, database *sql.DB) error {
	if _, err := database.ExecContext(ctx, "CREATE TABLE products (id INT PRIMARY KEY, name VARCHAR(40), cents INT)"); err != nil {
		return err
	}
	colours, things := strings.Fields("red green blue black white"), strings.Fields("kettle lamp chair scarf clock mug rug")
	var rows []string
	for rank, id := range s.byPopularity {
		if rank%20 != 4 {
			rows = append(rows, fmt.Sprintf("(%d, '%s %s', %d)", id, colours[id%len(colours)], things[id%len(things)], 199+id%90*100))
		}
	}
	_, err := database.ExecContext(ctx, "INSERT INTO products VALUES "+strings.Join(rows, ","))
	return err
}
