package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"preheat/internal/mysqlconn"
)

// A join answers a lookup for a list of terms in one statement. The server says which
// term each row belongs to. It neither sorts nor limits by term, so it can stop at any row.
type join struct {
	// head and tail stand around the list, a JSON array with an array of keys for each term.
	head, tail string
	keys       []joinKey
	order      rowOrder
	limit      int
}

// planJoin returns nil unless a join gives the statement's own rows, through an index or from a small table.
func (c *connection) planJoin(ctx context.Context, query *statement) (*join, error) {
	plain := query.asLookup()
	if plain == nil {
		return nil, nil
	}
	planned, err := c.tryJoin(ctx, query, plain)
	if refusedForGood(err) {
		return nil, nil // such as a server without JSON_TABLE
	}
	return planned, err
}

func refusedForGood(err error) bool { return mysqlconn.Code(err) != 0 && !mysqlconn.Passing(err) }

func (c *connection) tryJoin(ctx context.Context, query *statement, plain *lookup) (*join, error) {
	if stored, err := c.isStoredTable(ctx, plain.table); err != nil || !stored {
		return nil, err
	}
	columns, err := c.columnsOf(ctx, plain.table)
	if err != nil {
		return nil, err
	}
	planned := newJoin(query.parameters, plain, columns)
	if planned == nil {
		return nil, nil
	}
	steps, err := selectAll[planStep](ctx, c, explain+planned.head+"'[]'"+planned.tail)
	if err != nil || len(steps) != 2 || steps[1].scansMuch() {
		return nil, err
	}
	return planned, nil
}

// isStoredTable rules out views, and engines that give conditions a meaning of their own.
func (c *connection) isStoredTable(ctx context.Context, table tableName) (bool, error) {
	tables := c.pool.ORM(ctx, c.Conn).Table("information_schema.TABLES").
		Where("TABLE_NAME = ? AND ENGINE IN ?", table[len(table)-1], []string{"InnoDB", "MyISAM", "Aria"})
	if len(table) > 1 {
		tables = tables.Where("TABLE_SCHEMA = ?", table[0])
	} else {
		tables = tables.Where("TABLE_SCHEMA = DATABASE()")
	}
	var count int64
	err := tables.Count(&count).Error
	return count > 0, err
}

func newJoin(parameters []parameter, plain *lookup, columns tableColumns) *join {
	// A word that is no column is a keyword, such as CURRENT_DATE.
	if slices.ContainsFunc(plain.named, func(name string) bool { _, found := columns.find(name); return !found }) {
		return nil
	}
	planned := &join{limit: plain.limit}
	selected, declarations := []string{plain.selected, "preheat_place"}, []string{"preheat_place FOR ORDINALITY"}
	for i, name := range plain.keys {
		column, _ := columns.find(name)
		key, exact := newJoinKey(column, parameters[i])
		if !exact {
			return nil
		}
		planned.keys = append(planned.keys, key)
		declarations = append(declarations, fmt.Sprintf("%s %s PATH '$[%d]' ERROR ON EMPTY ERROR ON ERROR", listColumn(i), key.declaration, i))
	}
	// With the keys that follow one of text left out, more rows tie, and ties go to the statement.
	for _, ordered := range plain.order {
		column, _ := columns.find(ordered.name)
		key, exact := newSortKey(column, ordered.descending)
		if !exact {
			break
		}
		planned.order, selected = append(planned.order, key), append(selected, key.expression)
	}
	planned.head = fmt.Sprintf("SELECT %s FROM JSON_TABLE(", strings.Join(selected, ", "))
	planned.tail = fmt.Sprintf(", '$[*]' COLUMNS (%s)) AS preheat_terms STRAIGHT_JOIN %s WHERE %s", strings.Join(declarations, ", "), plain.from, plain.where)
	return planned
}
