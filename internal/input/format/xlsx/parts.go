package xlsx

import (
	"encoding/xml"
	"fmt"
	"path"
	"strings"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// A relationship links one part of the package to another.
type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// getPart returns the contents of a part. Part names are case-insensitive.
func (w *Workbook) getPart(name string) ([]byte, error) {
	if w.parts == nil {
		w.parts = map[string][]byte{}
		for key, value := range w.file.Pkg.Range {
			w.parts[strings.ToLower(fmt.Sprint(key))], _ = value.([]byte)
		}
	}
	contents, ok := w.parts[strings.ToLower(name)]
	if !ok {
		return nil, fmt.Errorf("it has no part %s", raw.QuoteText(name))
	}
	return contents, nil
}

// readRelationships returns the relationships of a part, or of the package for "", with each target as a part name.
func (w *Workbook) readRelationships(partName string) ([]relationship, error) {
	directory, name := path.Split(partName)
	contents, err := w.getPart(directory + "_rels/" + name + ".rels")
	if err != nil {
		return nil, err
	}
	var document struct {
		Relationships []relationship `xml:"Relationship"`
	}
	err = xml.Unmarshal(contents, &document)
	for i, link := range document.Relationships {
		target := strings.ReplaceAll(link.Target, `\`, "/")
		if !path.IsAbs(target) {
			target = path.Join(directory, target)
		}
		document.Relationships[i].Target = strings.TrimPrefix(target, "/")
	}
	return document.Relationships, err
}

// locateSheets returns the part name of each sheet, by sheet name.
func (w *Workbook) locateSheets() (map[string]string, error) {
	links, err := w.readRelationships("")
	for _, link := range links {
		if strings.HasSuffix(link.Type, "/officeDocument") {
			links, err = w.readRelationships(link.Target)
			break
		}
	}
	targets := map[string]string{}
	for _, link := range links {
		targets[link.ID] = link.Target
	}
	partNames := map[string]string{}
	for _, sheet := range w.file.WorkBook.Sheets.Sheet {
		partNames[sheet.Name] = targets[sheet.ID]
	}
	return partNames, err
}

// loadSharedStrings fills w.sharedStrings. Excelize parses them on the first read of any sheet's columns.
func (w *Workbook) loadSharedStrings(sheetName string) error {
	if w.sharedStrings != nil {
		return nil
	}
	rows, err := w.file.Rows(sheetName)
	if err != nil {
		return err
	}
	if _, err := rows.Columns(); err != nil {
		return err
	}
	for _, item := range w.file.SharedStrings.SI {
		w.sharedStrings = append(w.sharedStrings, item.String())
	}
	return nil
}
