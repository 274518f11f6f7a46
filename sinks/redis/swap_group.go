package redis

import (
	"bytes"
	"context"
	"slices"

	"preheat/pipeline"
)

// A swapForm is an action with its numbers of items, as swap.lua describes them.
type swapForm struct {
	action             action
	seen, new, dropped int
}

func (f swapForm) unlinks() bool {
	return f.action == remove || f.action == replace && f.seen < 2 && f.new > 1
}

// A swapGroup is one call of swap.lua, for changes of one form.
type swapGroup struct {
	swapForm
	changes []*change
	args    []any
	bytes   int
}

func (g *swapGroup) call(ctx context.Context) scriptCall {
	args := make([]any, 0, len(g.changes)+4+len(g.args))
	for _, ch := range g.changes {
		args = append(args, &ch.Key)
	}
	args = append(append(args, g.action.String(), g.seen, g.new, g.dropped), g.args...)
	return swapScript.call(ctx, len(g.changes), args...)
}

// A swapGrouper sorts changes into groups, none of which holds the server for much over a quarter of a millisecond.
type swapGrouper struct {
	valueType pipeline.ValueType
	mostKeys  int
	groups    []*swapGroup
	// open are the groups that have room, at most one of each form.
	open  []*swapGroup
	items [][]byte
}

func (s *swapGrouper) add(ch *change) {
	const mostArgs, mostBytes = 256, 32 << 10
	form := s.listItems(ch)
	place := slices.IndexFunc(s.open, func(g *swapGroup) bool { return g.swapForm == form })
	if place < 0 {
		place = len(s.open)
		perKey := 2 + len(s.items)
		group := &swapGroup{swapForm: form, args: make([]any, 0, min(s.mostKeys*perKey, mostArgs+perKey))}
		s.groups, s.open = append(s.groups, group), append(s.open, group)
	}
	g := s.open[place]
	g.changes, g.args = append(g.changes, ch), append(g.args, &ch.seen.expiry, &ch.expiry)
	for _, item := range s.items {
		g.args, g.bytes = append(g.args, item), g.bytes+len(item)
	}
	if len(g.changes) == s.mostKeys || len(g.args) >= mostArgs || g.bytes >= mostBytes {
		s.open = slices.Delete(s.open, place, place+1)
	}
}

// listItems puts a change's items in s.items. A hash is changed in place, so that it keeps its count of uses under LFU.
func (s *swapGrouper) listItems(ch *change) swapForm {
	form := swapForm{action: ch.action}
	var old []pipeline.Field
	switch s.items = s.items[:0]; {
	case ch.regardless:
	case ch.seen.valueType == pipeline.StringValue:
		s.items = append(s.items, ch.seen.value)
	case ch.seen.valueType == pipeline.HashValue:
		old, _ = pipeline.UnpackFields(ch.seen.value)
		for _, field := range old {
			s.items = append(s.items, field.Name, field.Value)
		}
	}
	form.seen = len(s.items)
	switch {
	case ch.action == renew, ch.action == remove:
	case s.valueType == pipeline.StringValue:
		s.items, form.new = append(s.items, ch.Value), 1
	default:
		fields, _ := pipeline.UnpackFields(ch.Value)
		for _, field := range fields {
			if i, found := slices.BinarySearchFunc(old, field, pipeline.Field.Compare); !found || !bytes.Equal(old[i].Value, field.Value) {
				s.items, form.new = append(s.items, field.Name, field.Value), form.new+2
			}
		}
		for _, field := range old {
			if _, stays := slices.BinarySearchFunc(fields, field, pipeline.Field.Compare); !stays {
				s.items, form.dropped = append(s.items, field.Name), form.dropped+1
			}
		}
	}
	return form
}
