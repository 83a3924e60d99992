#Requires -RunAsAdministrator
<#
.SYNOPSIS
Starts loopproxy now and at each logon, as the current user and without a window.

.PARAMETER Program
The path of loopproxy.exe, where it will stay.

.PARAMETER Config
The path of a settings file, if you have one.
#>
param(
    [Parameter(Mandatory)] [string] $Program,
    [string] $Config
)
$ErrorActionPreference = 'Stop'

[string] $executable = Convert-Path -LiteralPath $Program
[string] $flags = if ($Config) { '--config "{0}"' -f (Convert-Path -LiteralPath $Config) } else { '' }
[string] $user = [Security.Principal.WindowsIdentity]::GetCurrent().Name

[hashtable] $task = @{
    TaskName  = 'loopproxy'
    Action    = New-ScheduledTaskAction -Execute $executable -Argument "serve $flags"
    Trigger   = New-ScheduledTaskTrigger -AtLogOn -User $user
    # S4U runs outside the desktop session and stores no password.
    Principal = New-ScheduledTaskPrincipal -UserId $user -LogonType S4U -RunLevel Limited
    # By default a task is ended after three days, or when a laptop is unplugged.
    Settings  = New-ScheduledTaskSettingsSet -ExecutionTimeLimit ([TimeSpan]::Zero) `
        -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries
}
Register-ScheduledTask @task -Force | Start-ScheduledTask
