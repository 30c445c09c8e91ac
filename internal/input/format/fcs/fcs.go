// Package fcs reads the list-mode data of flow cytometry files, FCS 2.0 to 3.2.
package fcs

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/input/raw"
)

const maxChannels = 10_000

// Events iterates over an FCS file's events, as rows with a column per channel. The text cell of each
// number holds its saturation marker.
type Events struct {
	Version string
	Notes   []string

	fileName               string
	file                   io.Reader
	channels               []channel
	selectedChannels       []int // indices of the channels to decode
	scaledChannels         []int // indices of the channels whose scale values compensation or a gate needs
	scaleValues            []float64
	spilloverName          string // the source of spilloverText, for messages
	spilloverText          string // in the syntax of $SPILLOVER; "" without a matrix
	opts                   Options
	eventSize              int // in bytes
	eventCount, eventsRead int64
	buffer, pendingBytes   []byte // the read buffer, and its undecoded suffix
}

// Markers in the text cell of a typed number. Saturated distinguishes them by length.
var (
	upperSaturationMarker = []byte("+")
	lowerSaturationMarker = []byte("--")
	nanMarker             = []byte("NaN")
)

// OpenEvents returns an iterator over the data set's events.
func (d *DataSet) OpenEvents(opts Options) (*Events, error) {
	s := &Events{
		Version:  d.version,
		fileName: d.Name,
		opts:     opts,
		Notes:    []string{"values are on the instrument's scale, after $PnE and $PnG"},
	}
	if opts.Stored {
		s.Notes[0] = "values are as stored, with no gain or log scale"
	}
	err := s.computeLayout(d.keywords)
	if err == nil {
		err = s.openData(d)
	}
	if err == nil {
		err = s.configureCompensation(d.keywords)
	}
	if err != nil {
		return nil, raw.WrapFileError(d.Name, err)
	}
	s.scaleValues = make([]float64, len(s.channels))
	if opts.KeepScaleValues {
		s.setScaledChannels(s.selectedChannels)
	} else {
		s.setScaledChannels(nil)
	}
	return s, nil
}

// GetChannelNames returns each channel's $PnN and $PnS.
func (s *Events) GetChannelNames() (names, aliases []string) {
	for _, c := range s.channels {
		names = append(names, c.name)
		aliases = append(aliases, c.alias)
	}
	return names, aliases
}

// GetSaturation returns +1 if an event is saturated at the maximum of a channel's range, -1 at the minimum, and otherwise 0.
func GetSaturation(event *raw.Row, channel int) int {
	switch len(event.Cells[channel]) {
	case len(upperSaturationMarker):
		return 1
	case len(lowerSaturationMarker):
		return -1
	}
	return 0
}

// GetChannelWarning returns a warning if the channel is a time whose unit is unknown, or "".
func (s *Events) GetChannelWarning(channel int) string {
	c := &s.channels[channel]
	if !c.isTime || c.hasTimeStep || s.opts.Stored {
		return ""
	}
	return fmt.Sprintf("%s: there is no valid $TIMESTEP, so %s is in clock ticks", s.fileName, raw.QuoteText(c.name))
}

// computeLayout computes each channel's byte offset in an event.
func (s *Events) computeLayout(k keywords) error {
	mode := strings.ToUpper(k["$MODE"])
	if mode != "L" && mode != "" {
		return k.newValueError("$MODE", "L, for a list of events")
	}
	byteOrder := strings.ReplaceAll(k["$BYTEORD"], " ", "")
	bigEndian := len(byteOrder) > 2 && strings.HasSuffix("8,7,6,5,4,3,2,1", byteOrder)
	if !bigEndian && (byteOrder == "" || !strings.HasPrefix("1,2,3,4,5,6,7,8", byteOrder)) {
		return k.newValueError("$BYTEORD", "1,2,3,4 or 4,3,2,1")
	}
	channelCount, err := k.parseInteger("$PAR", 1)
	if err != nil || channelCount > maxChannels {
		return k.newValueError("$PAR", fmt.Sprint("an integer from 1 to ", maxChannels))
	}
	for i := range int(channelCount) {
		c, err := k.parseChannel(i + 1)
		if err != nil {
			return err
		}
		c.offset = s.eventSize
		c.bigEndian = bigEndian
		if c.decades > 0 && c.valueRange <= 1024 && i < 100 {
			c.scaleCache = make([]float64, int(c.valueRange))
		}
		s.channels = append(s.channels, c)
		s.selectedChannels = append(s.selectedChannels, i)
		s.eventSize += c.size
	}
	s.buffer = make([]byte, s.eventSize*max(1, 64<<10/s.eventSize))
	return nil
}

// openData computes the event count, and positions s.file at the first event.
func (s *Events) openData(d *DataSet) error {
	data, err := d.locateData(s.eventSize)
	if err != nil {
		return err
	}
	k := d.keywords
	// The declared end of DATA is often off by one byte.
	eventCapacity := (data.getLength() + min(1, int64(s.eventSize-1))) / int64(s.eventSize)
	s.eventCount = data.getLength() / int64(s.eventSize)
	if k["$TOT"] != "" { // optional in FCS 2.0
		s.eventCount, err = k.parseInteger("$TOT", 0)
	}
	// Only the length of DATA distinguishes integers that are padded to words from packed ones.
	padded := slices.IndexFunc(s.channels, func(c channel) bool { return c.isPadded })
	switch {
	case err != nil:
		return err
	case padded >= 0 && (k["$TOT"] == "" || s.eventCount != eventCapacity):
		return k.newValueError(
			fmt.Sprintf("$P%dB", padded+1),
			"a multiple of 8, unless DATA is $TOT events of whole words",
		)
	case s.eventCount > eventCapacity:
		return k.newValueError("$TOT", fmt.Sprintf("at most %d, the capacity of DATA", eventCapacity))
	case s.eventCount == 0:
		return nil
	case data.begin < headerSize || d.offset+data.begin < 0:
		return fmt.Errorf("$BEGINDATA is %d, which is not after the header; export the file again", data.begin)
	}
	s.file, err = d.source.openAt(d.offset + data.begin)
	return err
}

// Only restricts decoding to the channels whose entry in selected is true, and GetScaleValues to scaled.
func (s *Events) Only(selected []bool, scaled []int) {
	s.selectedChannels = slices.DeleteFunc(s.selectedChannels, func(i int) bool { return !selected[i] })
	s.setScaledChannels(scaled)
}

// Next fills a row with an event, and returns io.EOF after the last.
func (s *Events) Next(r *raw.Row) error {
	if len(s.pendingBytes) == 0 {
		if s.eventsRead == s.eventCount {
			return io.EOF
		}
		s.pendingBytes = s.buffer[:min(int64(len(s.buffer)/s.eventSize), s.eventCount-s.eventsRead)*int64(s.eventSize)]
		n, err := io.ReadFull(s.file, s.pendingBytes)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf(
				"%s: $TOT is %d, and the file ends after %d events; copy or export it again",
				s.fileName,
				s.eventCount,
				s.eventsRead+int64(n/s.eventSize),
			)
		}
		if err != nil {
			return raw.WrapFileError(s.fileName, err)
		}
	}
	event := s.pendingBytes[:s.eventSize]
	s.pendingBytes = s.pendingBytes[s.eventSize:]
	s.eventsRead++
	r.Number = int(s.eventsRead)
	scaleValues := s.prepareRow(r)
	for _, i := range s.scaledChannels {
		c := &s.channels[i]
		scaleValues[i] = c.scaleValue(c.decodeValue(event))
	}
	for _, i := range s.selectedChannels {
		c := &s.channels[i]
		x := c.decodeValue(event)
		var marker []byte
		side := c.getSaturation(x)
		if side > 0 {
			marker = upperSaturationMarker
		} else if side < 0 {
			marker = lowerSaturationMarker
		}
		if c.absentDetector != "" {
			x = math.NaN()
		} else if c.terms != nil {
			x = 0
			for _, term := range c.terms {
				x += term.weight * scaleValues[term.channel]
			}
		} else if !s.opts.Stored {
			x = c.scaleValue(x)
		}
		if math.IsNaN(x) {
			marker = nanMarker
		}
		r.Cells[i] = marker
		r.Numbers[i] = x
	}
	return nil
}
