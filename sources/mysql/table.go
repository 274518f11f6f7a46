package mysql

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"preheat/internal/config"
	"preheat/pipeline"
)

// A tableName is [schema.]table.
type tableName []string

func (n tableName) quoted() string {
	quoted := make([]string, len(n))
	for i, name := range n {
		quoted[i] = quoteName(name)
	}
	return strings.Join(quoted, ".")
}

// A tableColumn is a column as the table declares it.
type tableColumn struct {
	Field, Type, Collation string
}

var declaredType = regexp.MustCompile(`^(\w*)(?:\((\d+))?`)

// baseType returns "varchar" and 64 for varchar(64).
func (c tableColumn) baseType() (name string, length int) {
	match := declaredType.FindStringSubmatch(strings.ToLower(c.Type))
	length, _ = strconv.Atoi(match[2])
	return match[1], length
}

var integerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}

func (c tableColumn) parameterKind() parameterKind {
	switch name, _ := c.baseType(); {
	case integerBits[name] > 0 || name == "year" || name == "bit":
		return integerParameter
	case name == "decimal" || name == "float" || name == "double":
		return numberParameter
	}
	return textParameter
}

type tableColumns []tableColumn

func (c *connection) columnsOf(ctx context.Context, table tableName) (tableColumns, error) {
	return selectAll[tableColumn](ctx, c, "SHOW FULL COLUMNS FROM "+table.quoted())
}

func (c tableColumns) find(name string) (tableColumn, bool) {
	index := slices.IndexFunc(c, func(column tableColumn) bool { return strings.EqualFold(column.Field, name) })
	if index < 0 {
		return tableColumn{}, false
	}
	return c[index], true
}

func (c tableColumns) require(name, setting string) (tableColumn, error) {
	column, found := c.find(name)
	if !found {
		var names []string
		for _, column := range c {
			names = append(names, column.Field)
		}
		return column, pipeline.Usagef("%s names %q, which is not a column of mysql.table; its columns are: %s", setting, name, strings.Join(names, ", "))
	}
	return column, nil
}

var orderDirection = regexp.MustCompile(`(?is)^(.*?)(\s+(?:asc|desc))?$`)

// tableStatement writes the query that the table settings stand for.
func tableStatement(section config.MySQL, shape pipeline.Shape, table tableName, columns tableColumns) (*statement, error) {
	query := &statement{setting: "mysql.where", shape: shape}
	var selected, conditions, order []string
	for _, name := range section.Columns {
		if name == "*" {
			selected = append(selected, quoteName(table[len(table)-1])+".*")
			continue
		}
		if _, err := columns.require(name, "mysql.columns"); err != nil {
			return nil, err
		}
		selected = append(selected, quoteName(name))
	}
	for _, name := range slices.Sorted(maps.Keys(section.Where)) {
		column, err := columns.require(name, query.setting)
		if err != nil {
			return nil, err
		}
		part, err := partIndex(shape, section.Where[name], query.setting)
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, quoteName(name)+" = ?")
		query.parameters = append(query.parameters, parameter{part: part, kind: column.parameterKind()})
	}
	if err := query.checkPartsUsed(); err != nil {
		return nil, err
	}
	for _, key := range section.OrderBy {
		match := orderDirection.FindStringSubmatch(key)
		if _, err := columns.require(match[1], "mysql.order_by"); err != nil {
			return nil, err
		}
		order = append(order, quoteName(match[1])+match[2])
	}
	query.sql = fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(selected, ", "), table.quoted(), strings.Join(conditions, " AND "))
	if len(order) > 0 {
		query.sql += " ORDER BY " + strings.Join(order, ", ")
	}
	if section.Limit > 0 {
		query.sql += " LIMIT " + strconv.Itoa(section.Limit)
	}
	query.setting, query.tokens = "mysql.table", lex(query.sql, "")
	return query, nil
}
