package main

import (
	"os"
	"testing"
)

func TestSavedCountsSumToACountOfTheLogs(t *testing.T) {
	d := newDesk(t, "s.csv", tenantSearches, "undated.log", "hat\n%2541\n")
	d.prints("hotstat count --term q --time ts --normalize urldecode,lower --json --out counts/web1.parquet s.csv",
		`{"lines":4,"counted":4,"skipped":0,"malformed":0,"rows":3,"out":"counts/web1.parquet"}`+"\n")
	d.prints("hotstat count --day 2026-03-02 --normalize urldecode,lower --out counts/web2.parquet undated.log", "")
	const all = "4\that\n1\t%41\n1\t<b>\n"
	d.prints("hotstat top --top 100% --normalize urldecode,lower counts", all)
	d.prints("hotstat top --top 100% --normalize urldecode,lower,squeeze counts", all)
	d.prints("hotstat top --top 100% --format parquet --term term --weight count counts", all)
	d.prints("hotstat top --period day --until 2026-03-02 counts", "2\that\n")
	d.fails("hotstat top --until '2026-03-01 12:00' counts", 2, "whole days")
	d.prints("hotstat count --out counts/web1.parquet counts && rm counts/web2.parquet && hotstat top --top 100% counts", all)
}

func TestTheSettingsOfRawLogsReadTheirSavedCounts(t *testing.T) {
	request := func(target, status string) string {
		return `1.2.3.4 - - [01/Mar/2026:10:00:00 +0100] "GET ` + target + ` HTTP/1.1" ` + status + " 1\n"
	}
	d := newDesk(t, "s.csv", tenantSearches, "n.tsv", "hat\t2\t2026-03-01\n%2541\t1\t2026-03-02\n",
		"a.log", request("/item/1?q=a", "200")+request("/item/1?q=a", "404")+request("/item/x/item/2?q=b", "200"))
	for _, raw := range [][2]string{
		{"a.log", "--format access --term param:q --include status=^2 --exclude agent=bot --encoding gbk"},
		{"a.log", "--format access --term path --pattern '/item/(.+)'"},
		{"a.log", "--format access --term id=path --term q=param:q --pattern '/item/(?P<id>.+)'"},
		{"a.log", `--format regex --pattern '\[(?P<at>.*)\].*q=(\w)' --time at`},
		{"n.tsv", "--term 1 --weight 2 --time 3 --normalize urldecode"},
		{"s.csv", "--term q --time ts"},
	} {
		top := "hotstat top --top 100% --since 2026-01-01 " + raw[1]
		d.prints("hotstat count --out c.parquet "+raw[1]+" "+raw[0]+" && "+top+" "+raw[0]+" >want && "+top+" c.parquet | cmp - want", "")
	}

	const items = " --format access --term path --pattern '/item/(.+)' --normalize urldecode "
	d.prints("hotstat count --out c.parquet"+items+"a.log && hotstat count --out merged.parquet c.parquet && hotstat top --top 100%"+items+"merged.parquet", "2\t1\n1\tx/item/2\n")
	d.prints("hotstat top --include term=^x merged.parquet", "1\tx/item/2\n")
	d.fails("hotstat top --pattern '/items?/(.+)' merged.parquet", 2, "this logs.pattern", "pattern: /item/(.+)")
	d.fails("hotstat top --term 1 merged.parquet", 2, `the field "1"`)
	d.fails("hotstat top"+items+"--exclude agent=bot merged.parquet", 2, `the field "agent"`)
}

func TestSavedTermsAreDecodedOnce(t *testing.T) {
	d := newDesk(t, "q.log", "%2541\n")
	d.prints("hotstat count --day 2026-03-01 --normalize urldecode,trim --out c.parquet q.log && hotstat count --out merged.parquet c.parquet", "")
	for _, steps := range []string{"urldecode", "urldecode,trim", "lower,urldecode"} {
		d.prints("hotstat top --normalize "+steps+" c.parquet merged.parquet", "2\t%41\n")
	}
	d.prints("hotstat top --normalize urldecode,urldecode merged.parquet", "1\tA\n")
}

func TestSavedDaysAreNotTakenForThoseOfAnotherZone(t *testing.T) {
	d := newDesk(t, "s.csv", "ts,term\n2026-03-01T10:00:00Z,hat\n2026-03-01T20:00:00Z,cap\n")
	const tokyo, firstDay = " --timezone Asia/Tokyo", " --top 100% --period day --until 2026-03-02"
	d.prints("hotstat count --time ts --out c.parquet s.csv"+tokyo+" && hotstat count --out merged.parquet c.parquet"+tokyo, "")
	for _, file := range []string{"c.parquet", "merged.parquet"} {
		d.prints("hotstat top "+file+firstDay+tokyo, "1\that\n")
		d.prints("hotstat top --top 100% "+file, "1\tcap\n1\that\n")
		d.fails("hotstat top "+file+firstDay, 2, file, "days of Asia/Tokyo", "(--timezone) is UTC")
		d.fails("hotstat count --out utc.parquet "+file, 2, "days of Asia/Tokyo")
	}
	d.prints("hotstat count --day 2026-03-01 --out dated.parquet c.parquet && hotstat top --timezone Europe/Berlin dated.parquet"+firstDay, "1\tcap\n1\that\n")
}

// The files are never written again: they stand for what users have stored.
func TestCountsSavedByTheFirstVersionStillSum(t *testing.T) {
	for _, c := range []struct{ file, term, secondDay string }{
		{"format-1.parquet", "q=path --pattern '^/s/(?P<q>.*)'", "1\t1\tcafé\n1\t2\t%41\n"},
		{"format-1-steps-only.parquet", "q=q", "1\t2\t%41\n"},
	} {
		t.Run(c.file, func(t *testing.T) {
			saved, err := os.ReadFile("../../testdata/counts/" + c.file)
			if err != nil {
				t.Fatal(err)
			}
			d := newDesk(t, c.file, string(saved))
			read := "hotstat top --top 100% --normalize urldecode,lower --term shop=shop --term " + c.term + " " + c.file
			d.prints(read, "3\t1\tcafé\n1\t2\t%41\n")
			d.prints(read+" --since 2026-03-02 --timezone Asia/Tokyo", c.secondDay)
		})
	}
}

func TestSavedCountsKeepPartsAndSurviveASpill(t *testing.T) {
	d := newDesk(t, "s.csv", tenantSearches, "many.log", manyTerms())
	d.prints(`hotstat count --term t=tenant --term q=q --normalize lower --time ts --out parts.parquet s.csv &&
		hotstat top --term t=t --term q=q parts.parquet`, "2\t7\that\n")
	d.prints(`hotstat count --day 2026-03-01 --memory 1MiB --out many.parquet many.log &&
		hotstat top --top 100% many.log >want && hotstat top --top 100% many.parquet | cmp - want`, "")
}

func TestCountLosesNothingWhenItFails(t *testing.T) {
	d := newDesk(t, "s.csv", tenantSearches)
	d.fails("hotstat count --term q --time ts s.csv", 2, "--out is missing")
	d.fails("hotstat count --term q --out c.parquet s.csv", 2, "--time", "--day")
	d.fails("hotstat count --term q --day 1.3.2026 --out c.parquet s.csv", 2, `--day is "1.3.2026"`)
	d.fails("hotstat count --term day=ts --term q=q --time ts --out c.parquet s.csv", 2, "rename the part")
	d.fails("echo a | hotstat count --day 2026-03-01 --out s.csv", 2, "does not hold saved counts")
	d.prints("hotstat count --term q --time ts --out c.parquet s.csv", "")
	d.fails("hotstat count --term q --time tenant --out c.parquet s.csv", 1, "malformed")
	d.prints("ls -A; hotstat top c.parquet; cat s.csv", "c.parquet\ns.csv\n2\that\n"+tenantSearches)
}
