// The numbers that the planners, in C++ and in JavaScript, read from here. Each must stay a plain literal.

const WARPS = 8u;
const LEAST_LANES = 4u;
const MOST_LANES = 32u;
const DEFAULT_PATIENCE = 256u;

// A sort's tile state has 30 bits for a count.
const MOST_ITEMS = 1073741823u;

// No device aligns a binding to more bytes than this. Jobs lie so far apart.
const WIDEST_ALIGNMENT = 256u;

// How many calls' jobs a context keeps, for calls that repeat.
const MOST_KEPT_JOBS = 1024u;

// Workgroup memory is counted in rows, of a word for each thread. Every kernel has the subgroup layer's
// mailboxes, and some words that fill no row.
const MAILBOX_ROWS = 2u;
const SPARE_BYTES = 768u;

const COPIED_WORDS = 8u;

// A scan's tile state has two words. The rest keep its neighbours' writes out of its way.
const STATE_WORDS = 16u;

// Items for each thread. The best are taken where workgroup memory allows.
const SCAN_LEAST_ITEMS = 16u;
const SCAN_MOST_ITEMS = 64u;
// On an H200, 2^28 floats take 579 us, which is less than with 32.
const SCAN_BEST_ITEMS = 64u;
// A select of as many takes 858 us, which is a little less than with 64.
const SELECT_BEST_ITEMS = 32u;
// A scan has a row of leaves for every eight items, and at most this many rows more.
const SCAN_SPARE_ROWS = 2u;

const SORT_LEAST_KEYS = 12u;
const SORT_MOST_KEYS = 32u;
// On an H200, 2^24 keys take 355 us, and 394 with 32. As many pairs take 544 us, and 559 with 24.
const SORT_BEST_KEYS = 24u;
const SORT_BEST_PAIRS = 32u;
// A sort's stage has a row for every two keys, and there is one row more.
const LEAST_STAGE_ROWS = 12u;
const SORT_SPARE_ROWS = 1u;

const COUNTED_KEYS = 16u;
const MOST_COUNTING_WORKGROUPS = 1024u;
