# Checks words.jsonl against PowerShell's own parser. The texts are parsed, and never run.
#
# A case's `words` has the arguments of each command named `run`, in the order in which they end.
# An argument that is not a constant is null, and so is `words` if the text has a syntax error.
using namespace System.Management.Automation.Language

param([string] $Table = (Join-Path $PSScriptRoot 'words.jsonl'))

$ErrorActionPreference = 'Stop'

function Get-Word([Ast] $Element) {
    if ($Element -is [StringConstantExpressionAst]) { return $Element.Value }
    if ($Element -is [ConstantExpressionAst]) { return $Element.Extent.Text }
    if ($Element -is [CommandParameterAst]) {
        if (-not $Element.Argument) { return "-$($Element.ParameterName)" }
        $value = Get-Word $Element.Argument
        if ($null -ne $value) { return "-$($Element.ParameterName):$value" }
    }
    if ($Element -is [ArrayLiteralAst]) {
        $items = @($Element.Elements | ForEach-Object { Get-Word $_ })
        if ($items -notcontains $null) { return $items -join ',' }
    }
    return $null
}

function Get-WordsAsJson([string] $Text) {
    $errors = $null
    $script = [Parser]::ParseInput($Text, [ref] $null, [ref] $errors)
    if ($errors) { return 'null' }
    $isRun = { $args[0] -is [CommandAst] -and $args[0].GetCommandName() -eq 'run' }
    $commands = @(
        foreach ($command in $script.FindAll($isRun, $true) | Sort-Object { $_.Extent.EndOffset }) {
            , @($command.CommandElements | Select-Object -Skip 1 | ForEach-Object { Get-Word $_ })
        }
    )
    ConvertTo-Json -InputObject $commands -Compress -Depth 3
}

$cases = Get-Content -LiteralPath $Table | ConvertFrom-Json
$failed = 0
foreach ($case in $cases) {
    $found = Get-WordsAsJson $case.text
    if ($found -cne (ConvertTo-Json -InputObject $case.words -Compress -Depth 3)) {
        Write-Output "{`"text`": $(ConvertTo-Json $case.text), `"words`": $found}"
        $failed++
    }
}
$result = if ($failed) { 'FAILED' } else { 'ok' }
Write-Output "PowerShell $($PSVersionTable.PSVersion) reads $failed of $($cases.Count) texts differently"
Write-Output "test powershell::words ... $result"
if ($failed) { exit 1 }
