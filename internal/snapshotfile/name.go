package snapshotfile

import (
	"crypto/rand"
	"regexp"
	"slices"
	"strings"

	"preheat/pipeline"
)

const (
	snapshotSuffix = ".parquet"
	filterSuffix   = ".bloom"
	stampPattern   = `-\d{8}T\d{6}\.\d{3}Z-[0-9a-f]{12}`
)

// What follows the job in a name has a fixed form, so no job's files pass for another's.
var (
	snapshotTail = regexp.MustCompile(`^` + stampPattern + `\.parquet$`)
	filterTail   = regexp.MustCompile(`^` + stampPattern + `\.bloom$`)
	draftTail    = regexp.MustCompile(`^-[A-Z2-7]{26}\.draft$`)
)

// Name gives a finished snapshot its file name. A job's names sort by the time of the read,
// and the digest in them keeps one snapshot from ever replacing a different one.
func Name(manifest pipeline.Manifest) string {
	return manifest.Job + manifest.ReadAt.UTC().Format("-20060102T150405.000Z-") + manifest.Digest[:12] + snapshotSuffix
}

// FilterOf returns the name or path of the Bloom filter that goes with a snapshot's.
func FilterOf(snapshot string) string {
	return strings.TrimSuffix(snapshot, snapshotSuffix) + filterSuffix
}

// Snapshots picks the job's snapshots out of names, newest first.
func Snapshots(job string, names []string) []string { return pick(job, snapshotTail, names) }

// Filters picks the job's Bloom filters out of names, newest first.
func Filters(job string, names []string) []string { return pick(job, filterTail, names) }

func draftName(job string) string { return "." + job + "-" + rand.Text()[:26] + ".draft" }

func drafts(job string, names []string) []string { return pick("."+job, draftTail, names) }

func pick(head string, tail *regexp.Regexp, names []string) []string {
	var picked []string
	for _, name := range names {
		if rest, ours := strings.CutPrefix(name, head); ours && tail.MatchString(rest) {
			picked = append(picked, name)
		}
	}
	slices.Sort(picked)
	slices.Reverse(picked)
	return picked
}
