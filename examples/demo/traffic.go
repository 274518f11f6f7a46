package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"preheat/examples/readthrough"
)

// compareColdWithWarmed serves the same requests from the warmed cache and from an empty one.
func (d demo) compareColdWithWarmed(ctx context.Context, requests []int) error {
	warmedPages, warmedQueries, err := d.serve(ctx, requests)
	if err != nil {
		return err
	}
	if err := d.cache.FlushAll(ctx).Err(); err != nil {
		return err
	}
	coldPages, coldQueries, err := d.serve(ctx, requests)
	if err != nil {
		return err
	}
	if !slices.Equal(coldPages, warmedPages) {
		return errors.New("the warmed cache gave other answers than the application's own")
	}
	fmt.Printf("\nThe next %d requests through examples/readthrough, with the same answers both ways:\n", len(requests))
	fmt.Printf("  cold cache:   %d database queries\n  warmed cache: %d database queries\n", coldQueries, warmedQueries)
	return nil
}

func (d demo) serve(ctx context.Context, requests []int) (pages []string, queries int, err error) {
	cache := readthrough.Cache{
		Redis: d.cache, Prefix: "product:", Marker: "*", TTL: 5 * time.Hour, EmptyTTL: 5 * time.Minute,
		Load: func(ctx context.Context, id string) (string, error) {
			queries++
			return d.product(ctx, id)
		},
	}
	for _, id := range requests {
		page, err := cache.Get(ctx, strconv.Itoa(id))
		if errors.Is(err, readthrough.ErrNotFound) {
			page = "not found"
		} else if err != nil {
			return nil, 0, err
		}
		pages = append(pages, page)
	}
	return pages, queries, nil
}

func (d demo) product(ctx context.Context, term string) (string, error) {
	var product struct {
		ID    int    `json:"id"`
		Name  string `json:"name"`
		Cents int    `json:"cents"`
	}
	id, err := strconv.Atoi(term)
	if err != nil {
		return "", err
	}
	err = d.database.QueryRowContext(ctx, query, id).Scan(&product.ID, &product.Name, &product.Cents)
	if errors.Is(err, sql.ErrNoRows) {
		return "", readthrough.ErrNotFound
	}
	if err != nil {
		return "", err
	}
	value, err := json.Marshal(product)
	return string(value), err
}
