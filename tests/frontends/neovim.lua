-- Drives a headless Neovim that has the snippet of docs/editors.md as its init.lua, and prints what it shows as JSON.
local function until_true(what, condition)
  assert(vim.wait(120000, condition, 20), "timed out: " .. what)
end

local function run()
  local seen = {}
  until_true("hints", function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0 end)
  seen.hints = vim.tbl_map(function(each) return each.inlay_hint.label end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
  seen.before = #vim.diagnostic.get(0)

  vim.fn.search("x_ref")
  vim.cmd("normal K")
  until_true("hover", function() return vim.b.lsp_floating_preview ~= nil end)
  seen.hover = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview), 0, -1, false)

  vim.fn.append("$", "size = '😀'; params = pltpu.TPUCompilerParams()")
  until_true("a finding", function() return #vim.diagnostic.get(0) > 0 end)
  local found = vim.diagnostic.get(0)[1]
  seen.code = found.code
  seen.underlined = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})

  vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
  until_true("the fix", function() return #vim.diagnostic.get(0) == 0 end)
  seen.fixed = vim.fn.getline("$")
  return seen
end

local is_done, seen = pcall(run)
io.stdout:write(vim.json.encode(seen))
vim.cmd(is_done and "qall!" or "cquit")
