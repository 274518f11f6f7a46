// Package report writes a forecast as text, or as one HTML page that needs no script and no network.
package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"preheat/internal/terminal"
	"preheat/pipeline/forecast"
)

// A view adds to a forecast the sentences and tables that both forms share.
type view struct{ *forecast.Report }

// A table is text only. The column at Wide holds words, and the others figures.
type table struct {
	Head []string
	Rows []row
	Wide int
}

type row struct {
	Cells  []string
	Chosen bool
}

func (t *table) add(cells ...string) { t.Rows = append(t.Rows, row{Cells: cells}) }

var percent = forecast.Percent

func number[T int | int64](n T) string { return humanize.Comma(int64(n)) }

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

// span writes seconds as a config would, to two units at most: 45s, 15m, 5h30m, 3d4h.
func span(seconds float64) string {
	const day = 24 * time.Hour
	length := time.Duration(seconds * float64(time.Second)).Round(time.Second)
	units := []struct {
		length time.Duration
		name   string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}}
	for i, unit := range units[:len(units)-1] {
		if next := units[i+1]; length >= unit.length {
			text := fmt.Sprintf("%d%s", length/unit.length, unit.name)
			if rest := length % unit.length / next.length; rest > 0 {
				text += fmt.Sprintf("%d%s", rest, next.name)
			}
			return text
		}
	}
	return length.String()
}

func describePart(part forecast.Part) string {
	text := fmt.Sprintf("%s requests for %s terms", number(part.Requests), number(part.Distinct))
	if part.From.IsZero() {
		return text
	}
	return fmt.Sprintf("%s, %s to %s", text, part.From.Format(time.DateTime), part.To.Format(time.DateTime+" MST"))
}

func (v view) Earlier() string { return describePart(v.Report.Earlier) }
func (v view) Later() string   { return describePart(v.Report.Later) }

func (v view) Method() string {
	if later := v.Report.Later; v.Split == forecast.Against && !later.From.IsZero() && later.From.Before(v.Report.Earlier.To) {
		return "The hot set is tried on other traffic that begins before the logs end. If they share lines, the forecast is too high."
	}
	return map[forecast.Split]string{
		forecast.ByTime:     "The hot set is chosen from the earlier half of the logs, by time, and tried on the later half.",
		forecast.ByPosition: "The hot set is chosen from the first half of the logs, by position, and tried on the second half.",
		forecast.Against:    "The hot set is chosen from all of the logs, and tried on other traffic.",
	}[v.Split]
}

func (v view) NoKeyNote() string {
	if v.NoKey == 0 {
		return ""
	}
	return fmt.Sprintf("%s of later requests ask for hot terms to which the snapshot gives no key. "+
		"The verdict counts them as misses, and every other figure as hits.", percent(v.NoKey))
}

// Sizes lists a few points of the curve, and among them the hot set.
func (v view) Sizes() table {
	sizes := table{Head: []string{"Hot set", "Terms", "Coverage", "Hit ratio"}}
	if v.Stored != nil {
		sizes.Head = append(sizes.Head, "Memory")
	}
	add := func(share string, point forecast.Size) {
		cells := []string{share, number(point.Selected), percent(point.Coverage), percent(point.HitRatio), size(point.RedisBytes)}
		sizes.Rows = append(sizes.Rows, row{Cells: cells[:len(sizes.Head)], Chosen: point.Selected == v.Selected})
	}
	last := 0
	for _, share := range []int{1, 2, 5, 10, 20, 30, 50, 100} {
		point := v.Curve[share-1]
		if last < v.Selected && v.Selected < point.Selected {
			add(percent(v.Share), v.Size)
		}
		if point.Selected > last {
			add(fmt.Sprintf("%d%%", share), point)
		}
		last = point.Selected
	}
	return sizes
}

func (v view) RestartNote() string {
	restart, stretch := v.Restart, ""
	if restart.Seconds > 0 {
		stretch = " (" + span(restart.Seconds) + ")"
	}
	return fmt.Sprintf("The first %s later requests%s, through a cache of %s keys that starts cold, or warmed with %s.",
		number(restart.Requests), stretch, number(restart.CacheKeys), number(restart.WarmedKeys))
}

func policyName(policy forecast.Policy) string {
	if policy == forecast.Random {
		return "Random"
	}
	return strings.ToUpper(string(policy))
}

func (v view) Policies() table {
	policies := table{Head: []string{"Eviction", "Cold hits", "Warmed hits", "Cold queries", "Warmed queries", "Saved"}}
	for _, c := range v.Restart.Policies {
		policies.add(policyName(c.Policy), percent(c.Cold.HitRatio), percent(c.Warmed.HitRatio), number(c.Cold.Queries), number(c.Warmed.Queries), percent(c.Saved()))
	}
	return policies
}

func (v view) SnapshotNote() string {
	stored := v.Stored
	return fmt.Sprintf("%s holds %s terms (%s found, %s empty, %s rejected), and needs about %s of Redis memory.",
		terminal.Escape(stored.Path), number(stored.Entries), number(stored.Found), number(stored.Empty), number(stored.Rejected), size(stored.RedisBytes))
}

func (v view) ExpiryNote() string {
	expiries := v.Stored.Expiries
	text := fmt.Sprintf("Keys expire %s to %s after their rows were read, at most %s in one second.",
		span(expiries.FromSeconds), span(expiries.ToSeconds), number(expiries.BusiestSecond))
	if expiries.Empty+expiries.Pinned > 0 {
		text += fmt.Sprintf(" That leaves out %s empty results and %s pinned keys, which have lifetimes of their own.", number(expiries.Empty), number(expiries.Pinned))
	}
	return text
}

func (v view) HottestTerms() table { return termTable(v.Hottest, "Earlier", "Later") }
func (v view) EmptyTerms() table   { return termTable(v.Stored.HottestEmpty, "Requests") }

func termTable(terms []forecast.HotTerm, counts ...string) table {
	const longest = 120
	list := table{Head: append([]string{"Rank", "Term"}, counts...), Wide: 1}
	for _, term := range terms {
		text := []rune(strings.Join(term.Term.Parts, " · "))
		if len(text) > longest {
			text = append(text[:longest], '…')
		}
		cells := []string{number(term.Rank), terminal.Escape(string(text)), number(term.Count)}
		if term.Later != nil {
			cells = append(cells, number(*term.Later))
		}
		list.add(cells...)
	}
	return list
}
