package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/dirigo/dirigo/internal/input/raw"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The Parquet library allocates whatever sizes a file declares, so they are checked here first.

const maxPageValues, maxFixedLength, maxDecimalScale = 1 << 25, 1 << 20, 200

var errDeclaredSize = errors.New("it declares a size that exceeds its contents, or a page over the limit of 128 MB")

// An unsupportedError names a feature of a valid file that is not read.
type unsupportedError string

func (e unsupportedError) Error() string {
	return "this Parquet file uses " + string(e) + ", which is not supported; export it with the default settings"
}

// boundedThriftReader rejects a list or a string whose declared length exceeds the size of its section.
type boundedThriftReader struct {
	thriftReader
	size int64
}

type thriftReader = thrift.Reader

func decodeThrift(section *io.SectionReader, target any) (bytesRead int64, err error) {
	buffered := bufio.NewReaderSize(section, 512)
	r := boundedThriftReader{new(thrift.CompactProtocol).NewReader(buffered), section.Size()}
	err = thrift.NewDecoder(r).Decode(target)
	bytesRead, _ = section.Seek(0, io.SeekCurrent)
	return bytesRead - int64(buffered.Buffered()), err
}

func (b boundedThriftReader) ReadList() (thrift.List, error) {
	list, err := b.thriftReader.ReadList()
	if err == nil && (int64(list.Size) > b.size || list.Size > 2*raw.MaxColumns) {
		return thrift.List{}, errDeclaredSize
	}
	return list, err
}

func (b boundedThriftReader) ReadBytes() ([]byte, error) {
	n, err := b.ReadLength()
	if err != nil || int64(n) > min(b.size, raw.MaxBufferedBytes) {
		return nil, errors.Join(err, errDeclaredSize)
	}
	content := make([]byte, n)
	_, err = io.ReadFull(b.Reader(), content)
	return content, err
}

func (b boundedThriftReader) ReadString() (string, error) {
	content, err := b.ReadBytes()
	return string(content), err
}

func checkFooter(file *io.SectionReader) error {
	var tail [8]byte
	if _, err := file.ReadAt(tail[:], file.Size()-8); err != nil || string(tail[4:]) != "PAR1" {
		return errors.New("its footer is missing")
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	if size > min(file.Size()-12, raw.MaxBufferedBytes) {
		return errDeclaredSize
	}
	var footer format.FileMetaData
	if _, err := decodeThrift(io.NewSectionReader(file, file.Size()-8-size, size), &footer); err != nil {
		return err
	}
	if footer.EncryptionAlgorithm.Value != nil {
		return unsupportedError("encryption")
	}
	for _, element := range footer.Schema {
		if int(element.NumChildren.V) >= len(footer.Schema) || element.TypeLength.V > maxFixedLength ||
			element.Scale.V > maxDecimalScale {
			return errDeclaredSize
		}
	}
	return nil
}

// checkPages validates the sizes in the page headers of one column chunk.
func checkPages(file *io.SectionReader, chunk *format.ColumnMetaData) error {
	if chunk.Codec == format.LZO {
		return unsupportedError("the LZO codec")
	}
	offset := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		offset = chunk.DictionaryPageOffset
	}
	if offset < 0 || chunk.TotalCompressedSize > file.Size()-offset {
		return errDeclaredSize
	}
	for end := offset + chunk.TotalCompressedSize; offset < end; {
		var page format.PageHeader
		bytesRead, err := decodeThrift(io.NewSectionReader(file, offset, end-offset), &page)
		if err != nil {
			return fmt.Errorf("invalid page header: %w", err)
		}
		values := max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues)
		offset += bytesRead + int64(page.CompressedPageSize)
		if page.CompressedPageSize < 0 || offset > end || page.UncompressedPageSize > raw.MaxBufferedBytes ||
			values > maxPageValues || int64(values) > chunk.NumValues || int64(page.DictionaryPageHeader.V.NumValues) > 8*int64(page.UncompressedPageSize) {
			return errDeclaredSize
		}
	}
	return nil
}
