@echo off
rem Runs mcpvisor from the folder that this file is in.
setlocal DisableDelayedExpansion

set "MCPVISOR_LAUNCHER_JAVA=java.exe"
if defined JAVA_HOME set "MCPVISOR_LAUNCHER_JAVA=%JAVA_HOME:"=%\bin\java.exe"
if exist "%~dp0..\runtime\bin\java.exe" set "MCPVISOR_LAUNCHER_JAVA=%~dp0..\runtime\bin\java.exe"
if exist "%MCPVISOR_LAUNCHER_JAVA%" goto run
set "MCPVISOR_LAUNCHER_JAVA="
for %%j in (java.exe) do set "MCPVISOR_LAUNCHER_JAVA=%%~$PATH:j"
if defined MCPVISOR_LAUNCHER_JAVA goto run
echo mcpvisor needs Java 17 or later, and found none. Install it, or set JAVA_HOME. 1>&2
exit /b 2

:run
rem The launcher of the npm package names itself, since its path outlasts an upgrade.
if not defined MCPVISOR_LAUNCHER_PATH set "MCPVISOR_LAUNCHER_PATH=%~dp0mcpvisor.cmd"
set "MCPVISOR_LAUNCHER_TUNING=command"
if "%~1"=="wrap" set "MCPVISOR_LAUNCHER_TUNING=bridge"
if "%~1"=="attach" set "MCPVISOR_LAUNCHER_TUNING=bridge"
if "%~1"=="attach-helper" set "MCPVISOR_LAUNCHER_TUNING=bridge"
if "%~1"=="attach-gateway" set "MCPVISOR_LAUNCHER_TUNING=serve"
if "%~1"=="proxy" set "MCPVISOR_LAUNCHER_TUNING=bridge"
if "%~1"=="serve" set "MCPVISOR_LAUNCHER_TUNING=serve"

"%MCPVISOR_LAUNCHER_JAVA%" "@%~dp0..\lib\jvm.options" "@%~dp0..\lib\%MCPVISOR_LAUNCHER_TUNING%.options" %MCPVISOR_JAVA_OPTS% "-Dmcpvisor.launcher=%MCPVISOR_LAUNCHER_PATH%" -cp "%~dp0..\lib\mcpvisor.jar" io.mcpvisor.internal.cli.Main %*
exit /b %errorlevel%
