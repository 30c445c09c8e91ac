// Sorts and filters the tables, and links the selected row to its marks and its detail figure.
// The figures are rendered in advance: this script computes no statistic and no coordinate.
"use strict";

/**
 * Lowercases text and removes its diacritics, for searching.
 * @param {string} text
 * @returns {string}
 */
function normalizeText(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
}

/**
 * Makes a table sortable and searchable. Only data-limit rows are in the DOM until "Show all" is clicked.
 * @param {HTMLElement} container
 * @returns {(row: HTMLTableRowElement) => void} a function that scrolls a row into view
 */
function initializeTable(container) {
  const table = container.querySelector("table");
  const body = table.tBodies[0];
  const searchInput = container.querySelector("input");
  const showAllButton = container.querySelector("button.show-all");
  const rows = Array.from(body.rows);
  const searchTexts = new Map(rows.map(row => {
    const cellTexts = Array.from(row.cells, cell => cell.dataset.value ? "" : cell.textContent);
    return [row, normalizeText(cellTexts.join("\n"))];
  }));
  const collator = new Intl.Collator(undefined, { numeric: true });
  let rowLimit = Number(container.dataset.limit);

  function renderRows() {
    const query = normalizeText(searchInput.value.trim());
    const matchingRows = rows.filter(row => searchTexts.get(row).includes(query));
    const visibleRows = matchingRows.filter((row, i) => i < rowLimit || row.hasAttribute("aria-current"));
    const tabStopRow = visibleRows.find(row => row.hasAttribute("aria-current")) ?? visibleRows[0];
    const fragment = document.createDocumentFragment();
    for (const row of visibleRows) {
      row.hidden = false;
      row.tabIndex = row === tabStopRow ? 0 : -1;
      fragment.append(row);
    }
    body.replaceChildren(fragment);
    showAllButton.hidden = visibleRows.length === matchingRows.length;
    const matchText = query && !showAllButton.hidden ? `, ${matchingRows.length} match` : "";
    container.querySelector(".count").textContent = `${visibleRows.length} of ${rows.length} shown${matchText}`;
  }

  /** @param {HTMLTableCellElement} header */
  function sortByColumn(header) {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    const isNumeric = header.classList.contains("numeric");
    const sortKeys = new Map(rows.map(row => {
      const cell = row.cells[header.cellIndex];
      return [row, isNumeric ? Number(cell.dataset.value ?? cell.textContent) : cell.textContent];
    }));
    rows.sort((rowA, rowB) => {
      const a = sortKeys.get(rowA);
      const b = sortKeys.get(rowB);
      // NaN sorts last in both directions.
      return isNumeric ? Number(isNaN(a)) - Number(isNaN(b)) || sign * (a - b) || 0 : sign * collator.compare(a, b);
    });
    for (const cell of table.tHead.rows[0].cells) cell.removeAttribute("aria-sort");
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    renderRows();
    table.parentElement.scrollTop = 0;
  }

  table.tHead.addEventListener("click", event => sortByColumn(event.target.closest("th")));
  searchInput.addEventListener("input", renderRows);
  showAllButton.addEventListener("click", () => {
    rowLimit = Infinity;
    renderRows();
  });
  renderRows();
  return row => {
    if (!row.isConnected) {
      searchInput.value = "";
      renderRows();
    }
    const scrollContainer = table.parentElement;
    scrollContainer.scrollTop = row.offsetTop - scrollContainer.clientHeight / 2;
  };
}

/**
 * Copies a row's marks to a layer above each plot, so that the plot itself is not repainted.
 * @param {HTMLElement} article
 * @param {string} rowNumber
 */
function highlightMarks(article, rowNumber) {
  for (const layer of article.querySelectorAll("svg.highlight-layer")) layer.replaceChildren();
  for (const mark of article.querySelectorAll(`svg:not(.highlight-layer) > path[data-row="${rowNumber}"]`)) {
    const svg = mark.ownerSVGElement;
    if (!svg.nextElementSibling?.matches(".highlight-layer")) {
      svg.after(svg.cloneNode(false));
      svg.nextElementSibling.classList.add("highlight-layer");
    }
    const strokeWidth = Number(mark.getAttribute("stroke-width"));
    const outline = mark.cloneNode(false);
    outline.classList.add("highlight");
    outline.setAttribute("stroke-width", strokeWidth + 6);
    const foreground = mark.cloneNode(false);
    foreground.removeAttribute("stroke-opacity");
    foreground.setAttribute("stroke-width", Math.max(strokeWidth, 1.8));
    for (const path of [outline, foreground]) path.removeAttribute("data-row");
    svg.nextElementSibling.append(outline, foreground);
  }
}

/**
 * Returns the row number of the nearest mark within 7 pixels of a click.
 * @param {MouseEvent} event
 * @returns {string | undefined}
 */
function findNearestRowNumber(event) {
  for (const radius of [0, 2, 4, 7]) {
    for (const [dx, dy] of [[0, 1], [0, -1], [1, 0], [-1, 0]]) {
      const element = document.elementFromPoint(event.clientX + radius * dx, event.clientY + radius * dy);
      if (element?.dataset.row) return element.dataset.row;
    }
  }
}

/**
 * Initializes a fit's tables, and links its main table to its figures.
 * @param {HTMLElement} article
 */
function initializeArticle(article) {
  for (const container of article.querySelectorAll("section .data-table")) initializeTable(container);
  const mainTable = article.querySelector(".explorer .data-table");
  if (!mainTable) return;
  const rowsByNumber = new Map(Array.from(mainTable.querySelectorAll("tbody tr"), row => [row.dataset.row, row]));
  const scrollToRow = initializeTable(mainTable);
  const body = mainTable.querySelector("tbody");
  const detailPanel = article.querySelector(".detail");
  /** @type {{fragments: string[], rows: Record<string, number[]>} | undefined} */
  let detailFigures;
  /** @type {HTMLTableRowElement | undefined} */
  let selectedRow;

  /** @param {HTMLTableRowElement} row */
  function setCurrentRow(row) {
    selectedRow?.removeAttribute("aria-current");
    for (const tabStopRow of body.querySelectorAll('[tabindex="0"]')) tabStopRow.tabIndex = -1;
    selectedRow = row;
    row.setAttribute("aria-current", "true");
    row.tabIndex = 0;
  }

  /** @param {HTMLTableRowElement} row */
  function selectRow(row) {
    setCurrentRow(row);
    highlightMarks(article, row.dataset.row);
    if (!detailPanel) return;
    detailFigures ??= JSON.parse(article.querySelector('script[type="application/json"]').textContent);
    const fragmentIndices = detailFigures.rows[row.dataset.row];
    if (fragmentIndices) detailPanel.innerHTML = fragmentIndices.map(i => detailFigures.fragments[i]).join("");
    else detailPanel.textContent = `${row.cells[0].textContent} has no figure of its own.`;
  }

  body.addEventListener("click", event => {
    const row = event.target.closest("tr");
    if (row) selectRow(row);
  });
  body.addEventListener("keydown", event => {
    const row = event.target.closest("tr");
    const targetRow = {
      ArrowDown: row.nextElementSibling,
      ArrowUp: row.previousElementSibling,
      Home: body.firstElementChild,
      End: body.lastElementChild,
      Enter: row,
      " ": row,
    }[event.key];
    if (!targetRow) return;
    event.preventDefault();
    selectRow(targetRow);
    targetRow.focus();
  });
  article.addEventListener("click", event => {
    const row = event.target.closest(".plot") && rowsByNumber.get(findNearestRowNumber(event));
    if (!row) return;
    selectRow(row);
    scrollToRow(row);
  });
  if (detailPanel) setCurrentRow(rowsByNumber.get(detailPanel.dataset.first));
}

document.querySelectorAll("article").forEach(initializeArticle);

const copyButton = document.querySelector("button.copy");
copyButton.hidden = !navigator.clipboard;
copyButton.addEventListener("click", () => {
  const methodsText = document.querySelector(".methods-text");
  navigator.clipboard.writeText(methodsText.innerText).then(
    () => { copyButton.textContent = "Copied"; },
    () => getSelection().selectAllChildren(methodsText),
  );
});
