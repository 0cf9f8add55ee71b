// The tree inside a tile. Its leaves are the totals of pairs of vectors, and later the results before them.
// Threads load vectors by turns, but each takes neighbouring leaves, so the leaves go through memory.

const_assert VECTORS == 2u * LEAVES;

// A thread's neighbouring leaves are a column. Below them lies the largest subtree that ends with the thread.
// The spare columns spread a warp's leaves over the banks, and hold the result after the tile.
const ENDED_ROW = LEAVES;
const LEAF_COLUMNS = UP_THREADS + 16u / LEAVES;

const TAG_PLANE = u32(HAS_TAGS);
var<workgroup> leaves: array<array<array<u32, LEAF_COLUMNS>, ENDED_ROW + 1u>, TAG_PLANE + 1u>;

// The row and the column for a thread's vector `v`, which it shares with a neighbour's.
fn leaf_of(v: u32, rank: u32) -> vec2<u32> {
  return vec2(rank / 2u % LEAVES, rank / VECTORS + v * (UP_THREADS / VECTORS));
}

fn leaf_at(at: vec2<u32>) -> Part {
  return Part(leaves[0][at.x][at.y], select(0u, leaves[TAG_PLANE][at.x][at.y], HAS_TAGS));
}

fn put_leaf(at: vec2<u32>, part: Part) {
  leaves[0][at.x][at.y] = part.x;
  if HAS_TAGS { leaves[TAG_PLANE][at.x][at.y] = part.y; }
}

// A thread's own tree, with leaves from index LEAVES on, and the children of i at 2i and 2i + 1.
alias ThreadTree = array<Part, 2u * LEAVES>;

fn own_tree(rank: u32) -> ThreadTree {
  var tree: ThreadTree;
  for (var row = 0u; row < LEAVES; row++) {  // unroll
    tree[LEAVES + row] = leaf_at(vec2(row, rank));
  }
  for (var step = 1u; step < LEAVES; step++) {  // unroll
    let i = LEAVES - step;
    tree[i] = join(tree[2u * i], tree[2u * i + 1u]);
  }
  return tree;
}

// Returns the tile's total.
fn sweep_up(warp: up_warp) -> Part {
  let climb = climb_workgroup(warp, own_tree(up_rank())[1]);
  put_leaf(vec2(ENDED_ROW, up_rank()), climb.ended);
  return climb.total;
}

// In a segmented scan, the init enters at each head instead.
fn start() -> Prefix { return Prefix(part_of_item(job.init), SEGMENTED | (job.has_init == 0u)); }

// The smallest tiles need all of these bits.
const TILE_BITS = 22u;
const MOST_TILES = MOST_ITEMS / (4u * TILE_VECTORS);
const_assert MOST_TILES < 1u << TILE_BITS;

// Replaces each leaf by the result before it, and adds one for the result after the tile.
//
// Tile 11 (binary 1011) follows subtrees of 8, 2 and 1 tiles. Tile 12 shares the first, and then follows a
// subtree of the other two and tile 11.
fn sweep_down(tile: u32, rank: u32) {
  var shared_with_next = start();
  for (var step = 0u; step < TILE_BITS; step++) {  // unroll
    let bit = TILE_BITS - 1u - step;
    if ((MOST_TILES >> bit) != 0u) & (bit < WARPS * LANE_BITS) {
      let is_set = (tile & (tile + 1u) & (1u << bit)) != 0u;
      shared_with_next = extend_if(is_set, shared_with_next, part_at(EARLIER_TILES + bit));
    }
  }
  var prefixes: array<Prefix, 2u * LEAVES>;
  prefixes[1] = shared_with_next;
  var merged = leaf_at(vec2(ENDED_ROW, UP_THREADS - 1u));
  let unshared = countTrailingZeros(~tile);
  for (var bit = 0u; bit < unshared; bit++) {
    prefixes[1] = extend(prefixes[1], part_at(EARLIER_TILES + unshared - 1u - bit));
    merged = join(part_at(EARLIER_TILES + bit), merged);
  }
  if rank == 0u { put_leaf(leaf_of(VECTORS, 0u), extend(shared_with_next, merged).part); }

  for (var step = 0u; step < THREAD_BITS; step++) {  // unroll
    let bit = THREAD_BITS - 1u - step;
    let sibling = leaf_at(vec2(ENDED_ROW, (rank & ~(1u << bit)) | ((1u << bit) - 1u)));
    prefixes[1] = extend_if((rank & (1u << bit)) != 0u, prefixes[1], sibling);
  }
  var tree = own_tree(rank);
  for (var i = 1u; i < LEAVES; i++) {  // unroll
    prefixes[2u * i] = prefixes[i];
    prefixes[2u * i + 1u] = extend(prefixes[i], tree[2u * i]);
  }
  for (var row = 0u; row < LEAVES; row++) {  // unroll
    put_leaf(vec2(row, rank), prefixes[LEAVES + row].part);
  }
}
