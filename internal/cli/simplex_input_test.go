package cli

import (
	"os/exec"
	"strings"
	"testing"
)

func TestSimplexInputShapes(t *testing.T) {
	const transposed = "taxon,x,y\na,5,1\nb,2,9\nc,4,3\n"
	const vcf = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ta\tb\n" +
		"1\t1\t.\tA\tC\t.\tPASS\t.\tGT\t0/0\t0/1\n1\t2\t.\tA\tC\t.\tq10\t.\tGT\t1/1\t1/1\n"
	populations := writeTempFile(t, "populations", "a  N\nb\tS\n")
	for _, c := range [][3]string{
		{transposed, "", "add --transpose"},
		{transposed, "--transpose", `"counts":[1,9,3]`},
		{"k,x,y\na,5,1\nb,2,9\nc,9,6\n", "", "add --transpose"},
		{"a,b\n40,60\n30,70\n", "", "--data counts or --data frequencies"},
		{"age,a,b\n31,4,6\n52,3,9\n", "--ignore age", "left out: "},
		{"label,Group,numOtus,O1,O2\n0.03,s,2,40,60\n0.03,u,2,30,70\n", "", `"counts":[30,70]`},
		{"id,m_1,m_2\na,120,120\nb,124,124\nc,120,128\n", "", "allele names"},
		{"a,b,size\n0.25,0.75,10\n0.35,0.65,10\n", "--n size", `"counts":[7,13]`},
		{"title\nm1 m2\nPop\na, 0101 0102\n", "--locus m2", `"counts":[1,1]`},
		{vcf, "", "FILTER are left out: 1"},
		{vcf, "--all-sites", `"counts":[0,4]`},
		{vcf, "--populations " + populations, `"sample":"S"`},
		{"s,a,b\nx\u202e\u009b,4,6\ny,3,9\n", "", `"x\u202e\u009b"`},
		{transposed, "--sample a --sample b", "--sample takes one value"},
		{transposed, "--draws " + populations, "is not a table of draws"},
	} {
		actual := runCommand(t, c[0], strings.Fields("simplex fit - --json --no-intervals "+c[1])...)
		checkContains(t, actual.stdout+actual.stderr, c[2])
	}
}

func TestLargeDataQueryInDuckDB(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip(err)
	}
	_, query, _ := strings.Cut(readText(t, "../../docs/large-data.md"), "```sql\n")
	query, _, _ = strings.Cut(query, "```")
	const events = `CREATE TABLE events AS SELECT 'a' AS subject,
		unnest(['3', '3', '50', '700', 'NaN', 'inf', NULL])::DOUBLE AS value;`
	output, err := exec.CommandContext(t.Context(), "duckdb", "-csv", "-c", events+query).Output()
	if err != nil {
		t.Fatal(err)
	}
	var actual struct {
		Subjects []struct{ N, Missing float64 }
	}
	runJSON(t, &actual, string(output), "inspect", "-")
	if len(actual.Subjects) != 1 || actual.Subjects[0].N != 4 || actual.Subjects[0].Missing != 3 {
		t.Errorf("got %+v from %s, expected n = 4 and missing = 3", actual, output)
	}
}
