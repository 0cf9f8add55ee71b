// The numbers that the planners, in C++ and in JavaScript, read from here. Each must stay a plain literal.

const WARPS = 8u;
const LEAST_LANES = 4u;
const MOST_LANES = 32u;
const DEFAULT_PATIENCE = 256u;

// A sort's tile state has 30 bits for a count.
const MOST_ITEMS = 1073741823u;

// No device aligns a binding to more bytes than this. Jobs lie so far apart.
const WIDEST_ALIGNMENT = 256u;

// Workgroup memory is counted in rows, of a word for each thread. Every kernel has the subgroup layer's
// mailboxes, and a few single variables.
const MAILBOX_ROWS = 2u;
const SINGLE_VARIABLE_BYTES = 192u;

const COPIED_WORDS = 8u;

// A scan's tile state has two words. The rest keep its neighbours' writes out of its way.
const STATE_WORDS = 8u;
const SCAN_LEAST_ITEMS = 16u;
const SCAN_MOST_ITEMS = 64u;
const SCAN_BEST_ITEMS = 64u;
// Beside a row for each vector. Tags take as many rows again.
const SCAN_SPARE_ROWS = 3u;

const SORT_LEAST_KEYS = 12u;
const SORT_MOST_KEYS = 32u;
const SORT_BEST_KEYS = 24u;
// Beside a row for each key.
const SORT_SPARE_ROWS = 1u;
const COUNTED_KEYS = 8u;
const MOST_COUNTING_WORKGROUPS = 1024u;
