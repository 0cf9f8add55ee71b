# instructions.sh PROGRAM CHIP: the seam gives the instructions that it means to. The disassembler decodes the
# lane patterns, so they are checked against another reading of the encoding.
source "$(dirname "$0")/code_object.sh"
chip=$2

# expect KERNEL has|lacks REGEX...
expect() {
  local kernel=$1 wanted=$2 found
  shift 2
  llvm-objdump-22 --disassemble-symbols="$kernel" code >listing
  grep -q "<$kernel>:" listing
  for pattern in "$@"; do
    if grep -qE -- "$pattern" listing; then found=has; else found=lacks; fi
    [[ $found == "$wanted" ]] && continue
    cat listing
    echo "FAILED: $kernel $found $pattern" >&2
    exit 1
  done
}

expect warp_scan has 'quad_perm:\[0,0,2,2\]' 'quad_perm:\[1,1,1,1\]' '"pp011"' '"p0111"'
expect warp_reduce has 'quad_perm:\[1,0,3,2\]' 'quad_perm:\[2,3,0,1\]' 'SWAP,4' 'SWAP,8' 'SWAP,16'
expect warp_reduce lacks ds_bpermute

fused='[sv]_(fma|mad|mac)'
expect plain_sum has "$fused"
expect built_in_sum lacks "$fused"
expect built_in_product lacks "$fused"

# Only a warp that some chips cannot hold pays for a check.
expect wide_warp has s_trap
expect warp_reduce lacks s_trap

# A tile state must pass the caches that are not shared by the whole device.
case $chip in
  gfx90a | gfx11*) expect pass_a_state has 'global_load.* glc' ;;
  gfx94* | gfx95*) expect pass_a_state has 'global_load.* sc1' 'global_store.* sc1' ;;
  *) expect pass_a_state has 'global_load.*SCOPE_DEV' 'global_store.*SCOPE_DEV' ;;
esac
