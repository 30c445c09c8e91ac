package fcs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dirigo/dirigo/internal/input/raw"
)

const headerSize, maxDataSets = 58, 10_000

// A DataSet is the metadata of one of a file's data sets, which $NEXTDATA links into a list.
type DataSet struct {
	Name string // for messages: the file name, with the data set's number if there are several

	source     *source
	offset     int64 // of its HEADER; its other offsets are relative to this
	textEnd    int64 // the last byte of its primary TEXT
	version    string
	keywords   keywords
	headerData segment // the DATA offsets in the HEADER; zero if they do not fit there
}

// GetKeywords returns the TEXT segment by upper-case keyword. The caller must not modify it.
func (d *DataSet) GetKeywords() map[string]string { return d.keywords }

// A segment is an inclusive range of byte offsets.
type segment struct{ begin, end int64 }

func (s segment) getLength() int64 { return max(0, s.end-s.begin+1) }

// ListDataSets parses the HEADER and TEXT segments of every data set. fileName is used in messages.
func ListDataSets(fileName string, file io.Reader) ([]*DataSet, error) {
	src := &source{file: file}
	var sets []*DataSet
	for offset := int64(0); len(sets) < maxDataSets; {
		set := &DataSet{Name: fileName, source: src, offset: offset}
		if offset > 0 {
			sets[0].Name = fileName + ", data set 1"
			set.Name = fmt.Sprintf("%s, data set %d", fileName, len(sets)+1)
		}
		if err := set.readMetadata(); err != nil {
			return nil, raw.WrapFileError(set.Name, err)
		}
		sets = append(sets, set)
		nextOffset, _ := set.keywords.parseInteger("$NEXTDATA", 0)
		if nextOffset == 0 {
			return sets, nil
		}
		if nextOffset <= set.textEnd {
			return nil, raw.WrapFileError(set.Name, set.keywords.newValueError("$NEXTDATA", "0 or beyond TEXT"))
		}
		offset += nextOffset
	}
	return nil, fmt.Errorf(
		"%s: there are more than %d data sets, which is the limit; split the file",
		fileName,
		maxDataSets,
	)
}

// ListChannelNames returns the values of $PnN and $PnS.
func (d *DataSet) ListChannelNames() (names []string) {
	channelCount, _ := d.keywords.parseInteger("$PAR", 1)
	for n := range min(channelCount, maxChannels) {
		prefix := "$P" + strconv.FormatInt(n+1, 10)
		names = append(names, d.keywords[prefix+"N"], d.keywords[prefix+"S"])
	}
	return names
}

func (d *DataSet) readMetadata() error {
	header, err := d.source.readSegment(d.offset, d.offset+headerSize-1)
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(header, []byte("FCS")) {
		return errors.New("there is no FCS header; give an FCS file, or export it again")
	}
	d.version = string(header[3:6])
	if !slices.Contains([]string{"2.0", "3.0", "3.1", "3.2"}, d.version) {
		return fmt.Errorf("FCS version %s is not supported; export it as FCS 3.1", raw.QuoteText(d.version))
	}
	var offsets [4]int64 // the first and last bytes of TEXT, then of DATA
	for i := range offsets {
		field := strings.TrimSpace(string(header[10+8*i : 18+8*i]))
		offsets[i], err = strconv.ParseInt(cmp.Or(field, "0"), 10, 64)
		if err != nil {
			return fmt.Errorf("the FCS header has %s for an offset; export the file again", raw.QuoteText(field))
		}
	}
	if offsets[0] < headerSize || offsets[1] <= offsets[0] {
		return fmt.Errorf("the FCS header puts TEXT at bytes %d to %d; export the file again", offsets[0], offsets[1])
	}
	d.textEnd = offsets[1]
	d.headerData = segment{offsets[2], offsets[3]}
	text, err := d.source.readSegment(d.offset+offsets[0], d.offset+offsets[1])
	if err != nil {
		return err
	}
	d.keywords = parseText(text)
	return d.readSupplementalText(text[0])
}

// readSupplementalText adds the keywords of the supplemental TEXT segment that the primary one lacks.
func (d *DataSet) readSupplementalText(delimiter byte) error {
	location := d.keywords.getSegment("STEXT")
	if location.begin == 0 || location.end <= location.begin {
		return nil
	}
	text, err := d.source.readSegment(d.offset+location.begin, d.offset+location.end)
	if err != nil {
		return fmt.Errorf("in supplemental TEXT: %w", err)
	}
	if text[0] != delimiter { // the leading delimiter is optional here
		text = append([]byte{delimiter}, text...)
	}
	merged := parseText(text)
	maps.Copy(merged, d.keywords)
	d.keywords = merged
	return nil
}

// getSegment returns the offsets in $BEGINname and $ENDname. An absent or invalid offset is 0.
func (k keywords) getSegment(name string) segment {
	begin, _ := k.parseInteger("$BEGIN"+name, 0)
	end, _ := k.parseInteger("$END"+name, 0)
	return segment{begin, end}
}

// locateData returns the DATA segment, whose offsets both the HEADER and TEXT may declare. If they disagree on its
// start, it is the one whose length is that of $TOT events.
func (d *DataSet) locateData(eventSize int) (segment, error) {
	header, text := d.headerData, d.keywords.getSegment("DATA")
	eventCount, _ := d.keywords.parseInteger("$TOT", 0)
	hasExactLength := func(s segment) bool { // the declared end is often off by one byte
		excess := s.getLength() - eventCount*int64(eventSize)
		return -1 <= excess && excess <= 1
	}
	switch {
	case header.begin == 0 || header.end == 0:
		if _, err := d.keywords.parseInteger("$BEGINDATA", 0); err != nil {
			return segment{}, err
		}
		return text, nil
	case text.begin == 0 || text.end == 0, hasExactLength(header) && !hasExactLength(text):
		return header, nil
	case header.begin == text.begin, hasExactLength(text) && !hasExactLength(header):
		return text, nil
	}
	return segment{}, fmt.Errorf(
		"the DATA offsets disagree: the HEADER has %d to %d, and $BEGINDATA and $ENDDATA have %d to %d; export the file again",
		header.begin,
		header.end,
		text.begin,
		text.end,
	)
}
