// Definitions that the other scripts share. report.html concatenates them all.

/** The output of `serialize_page_data` in page_data.py. */
const pageData = JSON.parse(document.getElementById("data").textContent);

/** Returns the descendants of `root` that match `selector`, as an array. */
function queryAll(root, selector) {
  return [...root.querySelectorAll(selector)];
}
