Register-ArgumentCompleter -Native -CommandName mcpvisor -ScriptBlock {
  param($word, $line, $cursor)
  $before = @($line.CommandElements | Select-Object -Skip 1 | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { "$_" })
  mcpvisor completion "--word=$word" '--' @before 2>$null | ForEach-Object {
    if ($_ -match '^[\w./-]+$') { $_ } else { "'" + ($_ -replace "'", "''") + "'" }
  }
}
