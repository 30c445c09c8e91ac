package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dirigo/dirigo/internal/input/raw"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"
)

// columnDecoder decodes one column in batches. A value becomes a number, or else NaN and text.
type columnDecoder struct {
	index, leafIndex     int
	isDouble, isInterval bool
	logicalType          format.LogicalTypeValue

	pages               parquet.Pages
	page                parquet.Page
	undecodedValueCount int // values in the page that are not yet decoded
	reader              parquet.ValueReader
	values              []parquet.Value

	cells                []Cell // the batch
	dictionary           []Cell // of the row group
	text                 []byte // of the dictionary, followed by that of the batch
	dictionaryTextLength int    // the length of the dictionary's prefix of text
}

// A Cell is a number, or NaN and the byte range of its text.
type Cell struct {
	Number     float64
	start, end uint32
}

func newColumnDecoder(index int, leaf parquet.LeafColumn) *columnDecoder {
	c := &columnDecoder{index: index, leafIndex: leaf.ColumnIndex, isDouble: leaf.Node.Type().Kind() == parquet.Double}
	converted := leaf.Node.Type().ConvertedType()
	c.isInterval = converted != nil && *converted == deprecated.Interval
	logical := leaf.Node.Type().LogicalType()
	if logical != nil {
		c.logicalType = logical.Value
	}
	return c
}

// startRowGroup releases the current pages, and switches to those of the next row group.
func (c *columnDecoder) startRowGroup(pages parquet.Pages) {
	if c.pages != nil {
		parquet.Release(c.page)
		_ = c.pages.Close()
	}
	c.pages = pages
	c.page = nil
	c.undecodedValueCount = 0
	c.dictionary = c.dictionary[:0]
	c.dictionaryTextLength = 0
}

// decodeBatch replaces the batch by the next n cells.
func (c *columnDecoder) decodeBatch(n int) (err error) {
	c.cells = c.cells[:0]
	c.text = c.text[:c.dictionaryTextLength]
	for len(c.cells) < n && err == nil {
		if c.undecodedValueCount <= 0 {
			err = c.readNextPage()
			continue
		}
		count := min(c.undecodedValueCount, n-len(c.cells))
		data := c.page.Data()
		offset := int(c.page.NumValues()) - c.undecodedValueCount
		c.undecodedValueCount -= count
		switch {
		case c.page.NumNulls() == 0 && c.page.Dictionary() != nil:
			for _, index := range data.Int32()[offset : offset+count] {
				c.cells = append(c.cells, c.dictionary[index])
			}
		case c.page.NumNulls() == 0 && data.Kind() == encoding.Double:
			for _, x := range data.Double()[offset : offset+count] {
				c.cells = append(c.cells, Cell{Number: x})
			}
		default:
			c.cells, err = c.appendValues(c.cells, c.reader, count)
		}
	}
	return err
}

func (c *columnDecoder) readNextPage() (err error) {
	parquet.Release(c.page)
	c.page, err = c.pages.ReadPage()
	if err != nil {
		return fmt.Errorf("column %d lacks a page: %w", c.index+1, err)
	}
	c.reader = c.page.Values()
	c.undecodedValueCount = int(c.page.NumValues())
	dictionary := c.page.Dictionary()
	if dictionary != nil && len(c.dictionary) == 0 {
		c.dictionary, err = c.appendValues(c.dictionary, dictionary.Page().Values(), dictionary.Len())
		c.dictionaryTextLength = len(c.text)
	}
	return err
}

func (c *columnDecoder) appendValues(cells []Cell, reader parquet.ValueReader, count int) ([]Cell, error) {
	for count > 0 {
		c.values = slices.Grow(c.values[:0], min(count, 1024))[:min(count, 1024)]
		readCount, err := reader.ReadValues(c.values)
		if readCount == 0 || err != nil && !errors.Is(err, io.EOF) {
			return nil, cmp.Or(err, io.ErrUnexpectedEOF)
		}
		for i := range c.values[:readCount] {
			start := len(c.text)
			x := c.convertValue(&c.values[i])
			cells = append(cells, Cell{x, uint32(start), uint32(len(c.text))})
			if len(c.text) > raw.MaxBufferedBytes {
				return nil, errDeclaredSize
			}
		}
		count -= readCount
	}
	return cells, nil
}

// getText returns the text of a cell whose Number is NaN.
func (c *columnDecoder) getText(cell Cell) []byte {
	if cell.end == 0 && c.isDouble {
		return []byte("NaN")
	}
	return c.text[cell.start:cell.end]
}

// convertValue returns a value's number, or appends its text and returns NaN.
func (c *columnDecoder) convertValue(v *parquet.Value) float64 {
	x := math.NaN()
	switch v.Kind() {
	case parquet.Double:
		x = v.Double()
	case parquet.Float:
		x = widenFloat32(v.Float())
	case parquet.Int32:
		return c.convertInteger(int64(v.Int32()), uint64(v.Uint32()))
	case parquet.Int64:
		return c.convertInteger(v.Int64(), v.Uint64())
	case parquet.ByteArray, parquet.FixedLenByteArray:
		return c.convertBytes(v.ByteArray())
	case parquet.Boolean:
		c.text = strconv.AppendBool(c.text, v.Boolean())
		return x
	case parquet.Int96: // nanoseconds of the day, then the Julian day
		words := v.Int96()
		c.appendTime(time.Unix((int64(words[2])-2440588)*86400, int64(words[1])<<32|int64(words[0])))
		return x
	default:
		c.text = append(c.text, "null"...)
		return x
	}
	if math.IsNaN(x) {
		c.text = append(c.text, "NaN"...)
	}
	return x
}

func (c *columnDecoder) convertInteger(n int64, unsigned uint64) float64 {
	switch logical := c.logicalType.(type) {
	case *format.DecimalType:
		if -1e15 < n && n < 1e15 && logical.Scale <= 22 { // both operands are exact
			return float64(n) / math.Pow10(int(logical.Scale))
		}
		return c.convertDecimal(big.NewInt(n), int(logical.Scale))
	case *format.TimeType:
		c.text = time.Unix(0, n*int64(logical.Unit.Value.Duration())).UTC().AppendFormat(c.text, "15:04:05.999999999")
		return math.NaN()
	case *format.DateType:
		c.text = time.Unix(n*86400, 0).UTC().AppendFormat(c.text, time.DateOnly)
		return math.NaN()
	case *format.TimestampType:
		unit := logical.Unit.Value.Duration()
		unitsPerSecond := int64(time.Second / unit)
		c.appendTime(time.Unix(n/unitsPerSecond, n%unitsPerSecond*int64(unit)))
		return math.NaN()
	case *format.IntType:
		if !logical.IsSigned && n < 0 {
			c.text = strconv.AppendUint(c.text, unsigned, 10)
			return math.NaN()
		}
	}
	if n > 1<<53 || n < -1<<53 { // as text, since float64 would round distinct identifiers together
		c.text = strconv.AppendInt(c.text, n, 10)
		return math.NaN()
	}
	return float64(n)
}

func (c *columnDecoder) convertBytes(b []byte) float64 {
	if c.isInterval {
		return c.convertInterval(b)
	}
	switch logical := c.logicalType.(type) {
	case *format.DecimalType: // big-endian two's complement
		if len(b) <= 64 {
			n := new(big.Int).SetBytes(b)
			if len(b) > 0 && b[0] >= 0x80 {
				n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
			}
			return c.convertDecimal(n, int(logical.Scale))
		}
	case *format.Float16Type:
		x := widenFloat16(binary.LittleEndian.Uint16(b))
		if math.IsNaN(x) {
			c.text = append(c.text, "NaN"...)
		}
		return x
	case *format.UUIDType:
		if len(b) == 16 {
			c.text = fmt.Appendf(c.text, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
			return math.NaN()
		}
	}
	if utf8.Valid(b) {
		c.text = append(c.text, b...)
	} else {
		c.text = append(c.text, strings.Trim(strconv.Quote(string(b)), `"`)...)
	}
	return math.NaN()
}

func (c *columnDecoder) appendTime(timestamp time.Time) {
	c.text = timestamp.UTC().AppendFormat(c.text, "2006-01-02 15:04:05.999999999")
}
