package genepop

import "bytes"

// minTruncatedHead is the size from which a file's head may end before the file does.
const minTruncatedHead = 32 << 10

// MatchHead reports whether head, the first lines of a file, has the structure of Genepop.
func MatchHead(head []byte) bool {
	var lineCount, nameCount int
	afterPopLine := false
	for line := range bytes.Lines(head) {
		line = bytes.TrimSpace(line)
		lineCount++
		if len(line) == 0 {
			continue
		}
		if afterPopLine && bytes.Count(line, []byte(",")) == 1 { // an identifier, a comma and genotypes
			return true
		}
		_, isPopLine := parsePopLine(line)
		afterPopLine = isPopLine && lineCount > 1 && len(bytes.Fields(line)) <= 2
		if lineCount > 1 && !bytes.ContainsAny(line, " \t,;") {
			nameCount++
		}
	}
	// With many loci the head holds only locus names: one per line, or all on the line after the title.
	title, body, _ := bytes.Cut(head, []byte("\n"))
	oneNamePerLine := nameCount >= lineCount-1 && nameCount > 100
	namesOnOneLine := lineCount <= 3 && len(body) > 100*len(title)
	return len(head) >= minTruncatedHead && (oneNamePerLine || namesOnOneLine)
}
